// The ring operations on dims, which keep them in canonical form.
#include <algorithm>
#include <iterator>

#include "onnxfold/dim/dim.h"
#include "onnxfold/dim/pool.h"

namespace onnxfold {
namespace {

int64_t CheckedSum(int64_t a, int64_t b) {
  int64_t sum = 0;
  Require(!__builtin_add_overflow(a, b, &sum));
  return sum;
}

int64_t CheckedProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  Require(!__builtin_mul_overflow(a, b, &product));
  return product;
}

bool Older(const Atom* a, const Atom* b) { return a->id < b->id; }

// Graded lexicographic order, which long division needs.
bool Precedes(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size();
  return std::ranges::lexicographical_compare(a.factors, b.factors, Older);
}

Dim Canonical(std::vector<Term> terms) {
  std::ranges::sort(terms, Precedes);
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (!merged.empty() && merged.back().factors == term.factors) {
      merged.back().coefficient = CheckedSum(merged.back().coefficient, term.coefficient);
    } else {
      merged.push_back(std::move(term));
    }
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (merged.empty()) return 0;
  if (merged[0].factors.empty()) return merged[0].coefficient;
  DimPool* pool = merged[0].factors[0]->dim.expr()->pool;
  return pool->Intern(std::move(merged));
}

}  // namespace

Interval Dim::range() const { return is_constant() ? Interval::Exactly(constant_) : expr_->range; }

bool Dim::is_data_dependent() const { return !is_constant() && expr_->is_data_dependent; }

std::vector<Term> Dim::terms() const {
  if (!is_constant()) return expr_->terms;
  if (constant_ == 0) return {};
  return {Term{constant_, {}}};
}

const Atom* Dim::AsAtom() const {
  if (is_constant() || expr_->terms.size() != 1) return nullptr;
  const Term& term = expr_->terms[0];
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors[0] : nullptr;
}

const Symbol* Dim::AsSymbol() const {
  const Atom* atom = AsAtom();
  return atom != nullptr && atom->kind == Atom::Kind::kSymbol ? &atom->symbol : nullptr;
}

Dim FromTerm(const Term& term) { return Canonical({term}); }

Dim operator+(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return CheckedSum(a.constant(), b.constant());
  if (a == 0) return b;
  if (b == 0) return a;
  std::vector<Term> terms = a.terms();
  std::ranges::move(b.terms(), std::back_inserter(terms));
  return Canonical(std::move(terms));
}

Dim operator-(Dim a, Dim b) { return a == b ? Dim(0) : a + b * -1; }

Dim operator*(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return CheckedProduct(a.constant(), b.constant());
  if (a == 1) return b;
  if (b == 1) return a;
  std::vector<Term> terms;
  const std::vector<Term> right = b.terms();
  for (const Term& x : a.terms()) {
    for (const Term& y : right) {
      Term& term = terms.emplace_back(CheckedProduct(x.coefficient, y.coefficient));
      std::ranges::merge(x.factors, y.factors, std::back_inserter(term.factors), Older);
    }
  }
  return Canonical(std::move(terms));
}

Dim Product(std::span<const Dim> dims) {
  Dim product = 1;
  for (const Dim dim : dims) product = product * dim;
  return product;
}

std::optional<Dim> ExactDiv(Dim a, Dim b) {
  if (b == 0) return std::nullopt;
  if (b == -1) return a * -1;
  const Term divisor = b.terms()[0];
  Dim quotient = 0;
  while (a != 0) {
    const Term leading = a.terms()[0];
    if (leading.coefficient % divisor.coefficient != 0 ||
        !std::ranges::includes(leading.factors, divisor.factors, Older)) {
      return std::nullopt;
    }
    Term step{leading.coefficient / divisor.coefficient, {}};
    std::ranges::set_difference(leading.factors, divisor.factors, std::back_inserter(step.factors),
                                Older);
    quotient = quotient + FromTerm(step);
    a = a - FromTerm(step) * b;
  }
  return quotient;
}

}  // namespace onnxfold
