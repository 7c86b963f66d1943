#include "onnxfold/dim/pool.h"

#include <deque>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_map.h"

namespace onnxfold {

template <typename H>
H AbslHashValue(H state, const Term& term) {
  return H::combine(std::move(state), term.coefficient, term.factors);
}

template <typename H>
H AbslHashValue(H state, const Symbol& symbol) {
  return H::combine(std::move(state), symbol.kind, symbol.value, symbol.index, symbol.name);
}

namespace {

// Keeps every walk over an expression short, and its recursion shallow.
constexpr int kMaxExprSize = 512;

int SizeOf(Dim dim) { return dim.is_constant() ? 1 : dim.expr()->size; }

using Origin = std::tuple<Symbol::Kind, int, int>;
Origin OriginOf(const Symbol& symbol) { return {symbol.kind, symbol.value, symbol.index}; }

Interval RangeOf(const std::vector<Term>& terms) {
  Interval sum = Interval::Exactly(0);
  for (const Term& term : terms) {
    Interval product = Interval::Exactly(term.coefficient);
    for (const Atom* atom : term.factors) product = product * atom->range;
    sum = sum + product;
  }
  return sum;
}

}  // namespace

struct DimPool::Tables {
  absl::flat_hash_map<Origin, int64_t> limits;
  std::deque<Atom> atoms;
  std::deque<Expr> exprs;
  absl::flat_hash_map<Symbol, Dim> symbols;
  absl::flat_hash_map<std::tuple<Atom::Kind, Dim, Dim>, Dim> operations;
  absl::flat_hash_map<std::vector<Term>, Dim> polynomials;
};

DimPool::DimPool() : tables_(std::make_unique<Tables>()) {}
DimPool::~DimPool() = default;

void DimPool::Limit(const Symbol& symbol, int64_t most) {
  int64_t& limit = tables_->limits.try_emplace(OriginOf(symbol), most).first->second;
  limit = std::min(limit, most);
}

void DimPool::AssumeAtLeast(Dim dim, int64_t least) {
  if (least <= dim.range().lo || least > dim.range().hi) return;
  tables_->exprs[dim.expr()->id].range.lo = least;
  if (const Atom* atom = dim.AsAtom()) tables_->atoms[atom->id].range.lo = least;
}

void DimPool::ClearLimits() { tables_->limits.clear(); }

Dim DimPool::Intern(const Symbol& symbol) {
  if (const auto limit = tables_->limits.find(OriginOf(symbol));
      limit != tables_->limits.end() && limit->second < symbol.range.hi) {
    Symbol limited = symbol;
    limited.range = {std::min(symbol.range.lo, limit->second - 1), limit->second};
    return Intern(limited);
  }
  if (symbol.range.lo == symbol.range.hi) return symbol.range.lo;
  const Symbol key = symbol.name.empty() ? symbol : Symbol{.name = symbol.name};
  if (const auto found = tables_->symbols.find(key); found != tables_->symbols.end()) {
    return found->second;
  }
  return tables_->symbols[key] = Add({.symbol = symbol, .range = symbol.range});
}

Dim DimPool::Intern(Atom::Kind kind, Dim lhs, Dim rhs, Interval range) {
  if (range.lo == range.hi) return range.lo;
  const std::tuple key(kind, lhs, rhs);
  if (const auto found = tables_->operations.find(key); found != tables_->operations.end()) {
    AssumeAtLeast(found->second, range.lo);  // More may be known of its operands by now.
    return found->second;
  }
  const Dim dim = Add({.kind = kind, .lhs = lhs, .rhs = rhs, .range = range});
  return tables_->operations[key] = dim;
}

void DimPool::ForgetSymbols() { tables_->symbols.clear(); }

Dim DimPool::Add(Atom atom) {
  atom.id = static_cast<int>(tables_->atoms.size());
  Atom& stored = tables_->atoms.emplace_back(std::move(atom));
  return stored.dim = Intern({Term{1, {&stored}}});
}

Dim DimPool::Intern(std::vector<Term> canonical_terms) {
  if (const auto found = tables_->polynomials.find(canonical_terms);
      found != tables_->polynomials.end()) {
    AssumeAtLeast(found->second, RangeOf(canonical_terms).lo);
    return found->second;
  }
  Expr expr{.pool = this,
            .terms = canonical_terms,
            .range = RangeOf(canonical_terms),
            .id = static_cast<int>(tables_->exprs.size())};
  for (const Term& term : expr.terms) {
    for (const Atom* atom : term.factors) {
      expr.size += atom->kind == Atom::Kind::kSymbol ? 1 : SizeOf(atom->lhs) + SizeOf(atom->rhs);
      expr.is_data_dependent |= atom->symbol.is_data_dependent || atom->lhs.is_data_dependent() ||
                                atom->rhs.is_data_dependent();
    }
  }
  Require(expr.size <= kMaxExprSize);
  return tables_->polynomials[std::move(canonical_terms)] =
             Dim(&tables_->exprs.emplace_back(std::move(expr)));
}

}  // namespace onnxfold
