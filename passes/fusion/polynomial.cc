#include "passes/fusion/polynomial.h"

#include <algorithm>
#include <cmath>

#include "onnxfold/rewrite/match.h"
#include "passes/algebra/broadcasting.h"
#include "passes/algebra/constant_step.h"

namespace onnxfold {
namespace {

constexpr int kDeepestPolynomial = 6;
constexpr int kDeepestMonomial = 3;

std::optional<Cubic> Times(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= product.size()) return std::nullopt;
      product[i + j] += a[i] * b[j];
    }
  }
  return product;
}

std::optional<Cubic> Apply(Op op, Cubic a, const Cubic& b) {
  if (op == Op::kMul) return Times(a, b);
  if (op == Op::kAdd || op == Op::kSub) {
    for (size_t i = 0; i < a.size(); ++i) a[i] += op == Op::kAdd ? b[i] : -b[i];
    return a;
  }
  if (b != Cubic{b[0]}) return std::nullopt;
  if (op == Op::kDiv) return Times(a, {1 / b[0]});
  const std::optional<Cubic> square = Times(a, a);
  if (b[0] == 2) return square;
  return b[0] == 3 && square ? Times(*square, a) : std::nullopt;
}

std::optional<Cubic> Expand(const Value* x, const Value* value, int depth) {
  if (value == x) return Cubic{0, 1};
  if (value->is_constant()) {
    const std::optional<double> splat = SplatOf(value);
    return splat && BroadcastsInto(value, x) ? std::optional(Cubic{*splat}) : std::nullopt;
  }
  const Node* node = value->producer;
  if (node == nullptr || depth == 0) return std::nullopt;
  const Op op = node->op;
  if (op != Op::kAdd && op != Op::kSub && op != Op::kMul && op != Op::kDiv && op != Op::kPow &&
      op != Op::kNeg) {
    return std::nullopt;
  }
  const std::optional<Cubic> a = Expand(x, node->input(0), depth - 1);
  if (!a) return std::nullopt;
  if (op == Op::kNeg) return Times(*a, {-1});
  const std::optional<Cubic> b = Expand(x, node->input(1), depth - 1);
  return b ? Apply(op, *a, *b) : std::nullopt;
}

void Collect(const Value* value, int depth, Monomial& monomial) {
  const bool is_open = depth == 0 || (depth < kDeepestMonomial && value->has_one_use());
  if (const std::optional<Scaled> scaled = is_open ? ScalingOf(value) : std::nullopt) {
    monomial.coefficient *= scaled->factor;
    Collect(scaled->x, depth + 1, monomial);
  } else if (const Node* mul = is_open ? value->ProducedBy(Op::kMul) : nullptr) {
    for (const Value* factor : mul->inputs) Collect(factor, depth + 1, monomial);
  } else {
    monomial.factors.push_back(value);
  }
}

}  // namespace

std::optional<Cubic> PolynomialIn(const Value* x, const Value* value) {
  return Expand(x, value, kDeepestPolynomial);
}

bool IsClose(const Cubic& a, const Cubic& b, DType type) {
  const double tolerance = BitsOf(type) == 16 ? 1.5e-3 : 2e-5;
  return std::ranges::equal(
      a, b, [&](double x, double y) { return std::abs(x - y) <= tolerance * std::abs(y); });
}

Monomial MonomialOf(const Node& root) {
  Monomial monomial;
  Collect(root.output(), 0, monomial);
  return monomial;
}

}  // namespace onnxfold
