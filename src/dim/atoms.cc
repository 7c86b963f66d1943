// The operations on dims that leave the ring. Each makes an atom only when it cannot simplify.
#include <algorithm>
#include <numeric>

#include "onnxfold/dim/dim.h"
#include "onnxfold/dim/pool.h"

namespace onnxfold {
namespace {

using Kind = Atom::Kind;

Dim MakeAtom(Kind kind, Dim a, Dim b, Interval range) {
  return (a.is_constant() ? b : a).expr()->pool->Intern(kind, a, b, range);
}

// Constants go last, and expressions in order of creation.
Dim MakeCommutativeAtom(Kind kind, Dim a, Dim b, Interval range) {
  if (a.is_constant() || (!b.is_constant() && b.expr()->id < a.expr()->id)) std::swap(a, b);
  return MakeAtom(kind, a, b, range);
}

const Atom* AsAtomOf(Kind kind, Dim dim) {
  const Atom* atom = dim.AsAtom();
  return atom != nullptr && atom->kind == kind ? atom : nullptr;
}

Dim FloorDivByConstant(Dim a, int64_t divisor) {
  // Whole multiples of the divisor move out of the division.
  Dim whole = 0;
  Dim rest = 0;
  int64_t common = divisor;
  for (Term term : a.terms()) {
    if (term.factors.empty()) {
      const int64_t quotient = FloorDiv(term.coefficient, divisor);
      whole = whole + quotient;
      rest = rest + (Dim(term.coefficient) - Dim(quotient) * divisor);
    } else if (term.coefficient % divisor == 0) {
      term.coefficient /= divisor;
      whole = whole + FromTerm(term);
    } else {
      common = std::gcd(common, term.coefficient % divisor);
      rest = rest + FromTerm(term);
    }
  }
  if (rest.is_constant()) return whole;

  if (common > 1) {  // (2x + 1) // 4 = x // 2
    return whole + FloorDiv(FloorDiv(rest, common), divisor / common);
  }
  for (const Term& term : rest.terms()) {  // (x // 2 + y) // 3 = (x + 2y) // 6
    const Atom* inner = AsAtomOf(Kind::kFloorDiv, FromTerm(term));
    if (inner != nullptr && inner->rhs.is_constant()) {
      return whole + FloorDiv(inner->lhs + (rest - inner->dim) * inner->rhs, inner->rhs * divisor);
    }
  }
  return whole + MakeAtom(Kind::kFloorDiv, rest, divisor,
                          FloorDiv(rest.range(), Interval::Exactly(divisor)));
}

// Min and Max, which mirror each other.
Dim Extreme(Kind kind, Dim a, Dim b) {
  const bool is_min = kind == Kind::kMin;
  const auto wins = [&](Dim x, Dim y) {
    return is_min ? ProvablyLessEqual(x, y) : ProvablyLessEqual(y, x);
  };
  if (wins(a, b)) return a;
  if (wins(b, a)) return b;
  for (const auto& [outer, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (const Atom* inner = AsAtomOf(kind, outer)) {  // min(min(x, 100), 50) = min(x, 50)
      if (wins(other, inner->rhs)) return Extreme(kind, inner->lhs, other);
      if (wins(other, inner->lhs)) return Extreme(kind, inner->rhs, other);
    }
  }
  const auto pick = [&](int64_t x, int64_t y) { return is_min ? std::min(x, y) : std::max(x, y); };
  return MakeCommutativeAtom(kind, a, b,
                             {pick(a.range().lo, b.range().lo), pick(a.range().hi, b.range().hi)});
}

Dim Assuming(Dim dim, const Atom* atom, int64_t value) {
  return Substitute(dim, [&](const Atom& candidate) -> std::optional<Dim> {
    if (&candidate == atom) return value;
    return std::nullopt;
  });
}

// Whether broadcasting `a` with `b` gives `a`. It does unless `a` is 1 and `b` is not.
bool Absorbs(Dim a, Dim b) {
  if (a == b || b == 1 || !a.range().Contains(1)) return true;
  if (const Atom* choice = AsAtomOf(Kind::kNonzeroOr, b); choice && Absorbs(a, choice->lhs)) {
    return true;
  }
  if (const Atom* pair = AsAtomOf(Kind::kBroadcast, b)) {
    if (Absorbs(a, pair->lhs) && Absorbs(a, pair->rhs)) return true;
  }
  if (const Atom* pair = AsAtomOf(Kind::kBroadcast, a)) {
    return Absorbs(pair->lhs, b) || Absorbs(pair->rhs, b);
  }
  if (const Atom* least = AsAtomOf(Kind::kMin, b)) {
    if (least->lhs == a && least->rhs.range().lo >= 1) return true;
  }
  return a.AsAtom() != nullptr && Assuming(b, a.AsAtom(), 1) == 1;
}

}  // namespace

Dim FloorDiv(Dim a, Dim b) {
  if (b.is_constant()) {
    Require(b.constant() > 0);
    if (a.is_constant()) return FloorDiv(a.constant(), b.constant());
    return FloorDivByConstant(a, b.constant());
  }
  if (const std::optional<Dim> quotient = ExactDiv(a, b)) return *quotient;
  if (Term divisor = b.terms()[0]; b.terms().size() == 1 && divisor.coefficient > 1) {
    const int64_t scale = std::exchange(divisor.coefficient, 1);
    if (const std::optional<Dim> part = ExactDiv(a, FromTerm(divisor))) {
      return FloorDiv(*part, scale);
    }
  }
  return MakeAtom(Kind::kFloorDiv, a, b, FloorDiv(a.range(), b.range()));
}

Dim CeilDiv(Dim a, Dim b) { return FloorDiv(a - 1, b) + 1; }

Dim Min(Dim a, Dim b) { return Extreme(Kind::kMin, a, b); }
Dim Max(Dim a, Dim b) { return Extreme(Kind::kMax, a, b); }
Dim Clamp(Dim value, Dim lo, Dim hi) { return Min(Max(value, lo), hi); }

Dim Broadcast(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) Require(a == b || a == 1 || b == 1);
  if (b.is_constant() && b != 1) return b;
  if (Absorbs(a, b)) return a;
  if (Absorbs(b, a)) return b;
  return MakeCommutativeAtom(Kind::kBroadcast, a, b, Hull(a.range(), b.range()));
}

Dim NonzeroOr(Dim a, Dim b) {
  if (a == 0) return b;
  if (ZeroImplies(a, b)) return a;
  if (const Atom* inner = AsAtomOf(Kind::kNonzeroOr, b); inner && ZeroImplies(a, inner->lhs)) {
    return NonzeroOr(a, inner->rhs);
  }
  Interval nonzero = a.range();
  if (nonzero.lo == 0) nonzero.lo = 1;
  return MakeAtom(Kind::kNonzeroOr, a, b, Hull(nonzero, b.range()));
}

bool ZeroImplies(Dim a, Dim b) {
  if (!a.range().Contains(0) || b == 0 || ExactDiv(b, a)) return true;
  if (a.is_constant() || a.expr()->terms.size() != 1) return false;
  return std::ranges::all_of(a.expr()->terms[0].factors, [&](const Atom* factor) {
    if (!factor->range.Contains(0)) return true;
    if (factor->kind == Kind::kNonzeroOr &&
        (ZeroImplies(factor->lhs, b) || ZeroImplies(factor->rhs, b))) {
      return true;
    }
    if (factor->kind == Kind::kMin && ZeroImplies(factor->lhs, b) && ZeroImplies(factor->rhs, b)) {
      return true;
    }
    try {
      return Assuming(b, factor, 0) == 0;
    } catch (const Undecidable&) {  // `b` divides by the factor.
      return false;
    }
  });
}

Dim Substitute(Dim dim, absl::FunctionRef<std::optional<Dim>(const Atom&)> replacement) {
  if (dim.is_constant()) return dim;
  const auto rebuild = [&](const Atom& atom) -> Dim {
    if (const std::optional<Dim> replaced = replacement(atom)) return *replaced;
    const Dim lhs = Substitute(atom.lhs, replacement);
    const Dim rhs = Substitute(atom.rhs, replacement);
    if (lhs == atom.lhs && rhs == atom.rhs) return atom.dim;
    switch (atom.kind) {
      case Kind::kFloorDiv:
        return FloorDiv(lhs, rhs);
      case Kind::kBroadcast:  // Total, since a hypothesis may contradict the broadcast.
        return lhs.is_constant() && rhs.is_constant() ? (lhs == 1 ? rhs : lhs)
                                                      : Broadcast(lhs, rhs);
      case Kind::kNonzeroOr:
        return NonzeroOr(lhs, rhs);
      default:
        return Extreme(atom.kind, lhs, rhs);
    }
  };
  Dim sum = 0;
  for (const Term& term : dim.expr()->terms) {
    Dim product = term.coefficient;
    for (const Atom* factor : term.factors) product = product * rebuild(*factor);
    sum = sum + product;
  }
  return sum;
}

std::vector<const Symbol*> SymbolsOf(Dim dim) {
  std::vector<const Symbol*> symbols;
  Substitute(dim, [&](const Atom& atom) -> std::optional<Dim> {
    if (atom.kind == Kind::kSymbol && std::ranges::count(symbols, &atom.symbol) == 0) {
      symbols.push_back(&atom.symbol);
    }
    return std::nullopt;
  });
  return symbols;
}

}  // namespace onnxfold
