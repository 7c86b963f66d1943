// Operators whose work the range of their operands makes needless.
#include <cmath>

#include "ops/value_range.h"
#include "passes/algebra/algebra.h"
#include "passes/algebra/broadcasting.h"
#include "passes/algebra/uniform.h"

namespace onnxfold {
namespace {

Outcome FoldDecidedComparison(const Node& node, Patch& patch) {
  constexpr int64_t kLargestResult = 1024;
  const std::optional<Ints> dims = node.output()->static_shape();
  if (!dims || ElementCount(*dims) > kLargestResult) return NoMatch();
  const std::optional<double> truth = UniformValue(node.output());
  if (!truth) return NoMatch();
  const std::vector<double> elements(ElementCount(*dims), *truth);
  return patch.Replace(node, patch.Constant(Tensor::FromDoubles(DType::kBool, *dims, elements)));
}

// Whether `bound` is never beyond `x`, from below or from above. A computed float may be NaN.
bool IsSlack(const Value* bound, const Value* x, bool is_lower) {
  if (IsFloat(bound->type()) && bound->tensor() == nullptr) return false;
  const Bounds limit = ValueRange(*bound);
  const double edge = is_lower ? limit.hi : limit.lo;
  if (!std::isfinite(edge)) return false;
  const Bounds range = ValueRange(*x);
  return is_lower ? edge <= range.lo : range.hi <= edge;
}

Outcome RemoveSlackExtreme(const Node& node, Patch& patch) {
  if (node.input_count() != 2) return NoMatch();
  for (const int kept : {0, 1}) {
    if (IsSlack(node.input(1 - kept), node.input(kept), node.op == Op::kMax)) {
      return ReplaceByOperand(node, node.input(kept), patch);
    }
  }
  return NoMatch();
}

bool ChangesNothing(const Node& node) {
  const Value* x = node.input(0);
  if (node.op == Op::kClip) {
    // An omitted bound is the type's limit, which cuts off an infinity.
    const auto is_slack = [&](const Value* bound, bool is_lower) {
      if (bound != nullptr) return IsSlack(bound, x, is_lower);
      const Bounds range = ValueRange(*x);
      return IsInteger(x->type()) || std::abs(is_lower ? range.lo : range.hi) < 6e4;
    };
    return is_slack(node.input(1), true) && is_slack(node.input(2), false);
  }
  const Bounds range = ValueRange(*x);
  if (range.lo < 0) return false;
  return node.op != Op::kMod || range.hi < ValueRange(*node.input(1)).lo;
}

Outcome RemoveSlackBound(const Node& node, Patch& patch) {
  if (node.op == Op::kMin || node.op == Op::kMax) return RemoveSlackExtreme(node, patch);
  if (node.op == Op::kMod && !IsInteger(node.input(0)->type())) return NoMatch();
  return ChangesNothing(node) ? ReplaceByOperand(node, node.input(0), patch) : NoMatch();
}

// The exporter's a // b is Div(a, b) - (Sign(a) != Sign(b) and a % b != 0). Ranges alone cannot
// decide that, since the signs differ where a is 0.
Outcome RemoveFloorCorrection(const Node& sub, Patch& patch) {
  const Node* div = sub.input(0)->ProducedBy(Op::kDiv);
  if (div == nullptr || !IsInteger(sub.output()->type())) return NoMatch();
  const auto a = m::Is(div->input(0));
  const auto b = m::Is(div->input(1));
  const auto signs_differ = m::Op(
      Op::kNot, m::Op(Op::kEqual, m::Op(Op::kSign, a), m::AnyOf(m::Op(Op::kSign, b), m::Splat(1))));
  const auto has_remainder = m::Op(Op::kCast, m::Op(Op::kMod, a, b));
  if (!m::Match(sub.input(1), m::Op(Op::kCast, m::Op(Op::kAnd, signs_differ, has_remainder)))) {
    return NoMatch();
  }
  if (ValueRange(*div->input(0)).lo < 0 || ValueRange(*div->input(1)).lo <= 0) {
    return patch.Refuse("an operand of the division may be negative");
  }
  return ReplaceByOperand(sub, div->output(), patch);
}

}  // namespace

Rules RangeRules() {
  return {
      {"fold-decided-comparison",
       "A small comparison of integers whose ranges decide it becomes a constant",
       {Op::kEqual, Op::kGreater, Op::kGreaterOrEqual, Op::kLess, Op::kLessOrEqual},
       FoldDecidedComparison},
      {"remove-slack-bound",
       "A Min, Max, Clip, Relu, Abs or Mod goes where its input is already in range",
       {Op::kMin, Op::kMax, Op::kClip, Op::kRelu, Op::kAbs, Op::kMod},
       RemoveSlackBound},
      {"remove-floor-correction",
       "A floor division of integers that are not negative becomes one Div",
       {Op::kSub},
       RemoveFloorCorrection},
  };
}

}  // namespace onnxfold
