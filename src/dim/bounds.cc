// Inequalities between dims.
#include <algorithm>

#include "onnxfold/dim/dim.h"

namespace onnxfold {
namespace {

using Kind = Atom::Kind;

// How many atoms one proof may open up.
constexpr int kProofDepth = 4;

bool ProvablyNonNegative(Dim dim, int depth);

// Whether rest + scale * atom >= 0, by what defines the atom.
bool ProveThroughAtom(Dim rest, Dim scale, const Atom& atom, int depth) {
  const bool grows = scale.range().lo >= 0;
  const auto holds_with = [&](Dim stand_in) {
    return ProvablyNonNegative(rest + scale * stand_in, depth - 1);
  };
  switch (atom.kind) {
    case Kind::kSymbol:
      return !grows && atom.symbol.bound && holds_with(*atom.symbol.bound);
    case Kind::kFloorDiv:
      if (!atom.rhs.is_constant()) return false;
      return ProvablyNonNegative(
          rest * atom.rhs + scale * (grows ? atom.lhs - atom.rhs + 1 : atom.lhs), depth - 1);
    default:
      if (atom.kind == (grows ? Kind::kMax : Kind::kMin)) {
        return holds_with(atom.lhs) || holds_with(atom.rhs);
      }
      return holds_with(atom.lhs) && holds_with(atom.rhs);  // The atom is one of the two.
  }
}

bool ProvablyNonNegative(Dim dim, int depth) {
  if (dim.range().lo >= 0) return true;
  if (dim.range().hi < 0 || depth == 0) return false;
  // The newest atom is the outermost. Opening just that one keeps the search from branching.
  const Term* chosen = nullptr;
  for (const Term& term : dim.expr()->terms) {
    if (term.factors.empty()) continue;
    const Atom& atom = *term.factors.back();
    if (atom.kind == Kind::kSymbol && (!atom.symbol.bound || term.coefficient > 0)) continue;
    if (chosen == nullptr || chosen->factors.back()->id < atom.id) chosen = &term;
  }
  if (chosen == nullptr) return false;
  Term others = *chosen;
  others.factors.pop_back();
  const Dim scale = FromTerm(others);
  if (scale.range().lo < 0 && scale.range().hi > 0) return false;
  return ProveThroughAtom(dim - FromTerm(*chosen), scale, *chosen->factors.back(), depth);
}

std::optional<Dim> UpperBoundOfAtom(const Atom& atom) {
  if (!atom.dim.is_data_dependent()) return atom.dim;
  if (atom.range.has_upper()) return atom.range.hi;
  if (atom.kind == Kind::kSymbol) {
    return atom.symbol.bound ? UpperBound(*atom.symbol.bound) : std::nullopt;
  }
  const std::optional<Dim> lhs = UpperBound(atom.lhs);
  const std::optional<Dim> rhs = UpperBound(atom.rhs);
  if (atom.kind == Kind::kMin && (!lhs || !rhs)) return lhs ? lhs : rhs;
  if (!lhs || !rhs) return std::nullopt;
  if (atom.kind == Kind::kFloorDiv) {
    return atom.rhs.is_data_dependent() ? Max(*lhs, 0) : FloorDiv(*lhs, atom.rhs);
  }
  return atom.kind == Kind::kMin ? Min(*lhs, *rhs) : Max(*lhs, *rhs);
}

std::optional<Dim> UpperBoundByTerms(Dim dim) {
  Dim bound = 0;
  for (const Term& term : dim.terms()) {
    const Dim whole = FromTerm(term);
    if (!whole.is_data_dependent()) {
      bound = bound + whole;
    } else if (whole.range().has_upper()) {
      bound = bound + whole.range().hi;
    } else {
      Dim product = term.coefficient;
      for (const Atom* factor : term.factors) {
        const std::optional<Dim> most = UpperBoundOfAtom(*factor);
        if (!most || term.coefficient < 0 || (factor->range.lo < 0 && term.factors.size() > 1)) {
          return std::nullopt;
        }
        product = product * *most;
      }
      bound = bound + product;
    }
  }
  return bound;
}

}  // namespace

bool ProvablyLessEqual(Dim a, Dim b) {
  if (a == b || a.range().hi <= b.range().lo) return true;
  if (a.range().lo > b.range().hi) return false;
  try {
    return ProvablyNonNegative(b - a, kProofDepth);
  } catch (const Undecidable&) {
    return false;
  }
}

std::optional<Dim> UpperBound(Dim dim) {
  try {
    const std::optional<Dim> bound = UpperBoundByTerms(dim);
    if (!bound || !bound->is_constant() || !dim.is_data_dependent()) return bound;
    // Intervals treat terms as independent; a proof sees that n - min(n, 3) is at most 97, not 100.
    int64_t least = std::max<int64_t>(dim.range().lo, 0);
    int64_t most = bound->constant();
    if (least >= most || !ProvablyLessEqual(dim, most - 1)) return most;
    while (least < most) {
      const int64_t middle = least + (most - least) / 2;
      if (ProvablyLessEqual(dim, middle)) {
        most = middle;
      } else {
        least = middle + 1;
      }
    }
    return most;
  } catch (const Undecidable&) {
    return std::nullopt;
  }
}

}  // namespace onnxfold
