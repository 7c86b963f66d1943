// Unary operators that cancel, or that a neighbour absorbs.
#include "onnxfold/rewrite/match.h"
#include "ops/value_range.h"
#include "passes/algebra/algebra.h"
#include "passes/algebra/broadcasting.h"
#include "passes/algebra/constant_step.h"
#include "passes/algebra/reassociation.h"

namespace onnxfold {
namespace {

bool IsWhole(const Node& producer) {
  if (producer.op == Op::kCast) {
    return IsInteger(producer.input(0)->type()) || producer.input(0)->type() == DType::kBool;
  }
  return producer.op == Op::kCeil || producer.op == Op::kFloor || producer.op == Op::kRound ||
         producer.op == Op::kSign;
}

Outcome RemoveRepeat(const Node& node, Patch& patch) {
  const Node* inner = node.input(0)->producer;
  if (inner == nullptr) return NoMatch();
  const bool is_needless =
      node.op == Op::kSign || node.op == Op::kAbs ? inner->op == node.op : IsWhole(*inner);
  return is_needless ? patch.Replace(node, node.input(0)) : NoMatch();
}

const Value* WithNegatedConstant(const ConstantStep& step, const Value* x, Patch& patch) {
  return patch.Add(step.node->op, {x, patch.Add(Op::kNeg, {step.constant})});
}

// An integer's lowest value has no negative, which a division would show.
bool CanCarrySign(const std::optional<ConstantStep>& step) {
  return step && step->is_scaling() && IsFloat(step->x->type()) && step->constant->size() == 1;
}

const Value* WithoutOuterNeg(const Value* x, Patch& patch) {
  if (const Node* neg = x->ProducedBy(Op::kNeg)) return neg->input(0);
  if (!x->has_one_use()) return nullptr;
  if (const Node* sub = x->ProducedBy(Op::kSub)) {
    return patch.Add(Op::kSub, {sub->input(1), sub->input(0)});
  }
  const std::optional<ConstantStep> step = ConstantStepOf(x->producer);
  return CanCarrySign(step) ? WithNegatedConstant(*step, step->x, patch) : nullptr;
}

const Value* WithoutInnerNeg(const Node& node, Patch& patch) {
  const Value* a = nullptr;
  const Value* b = nullptr;
  const auto negated = m::Op(Op::kNeg, m::Any(&b));
  if (m::Match(node, m::Op(Op::kAbs, negated))) return patch.Add(Op::kAbs, {b});
  if (m::Match(node, m::Op(Op::kAdd, m::Any(&a), negated))) return patch.Add(Op::kSub, {a, b});
  if (m::Match(node, m::Op(Op::kSub, m::Any(&a), negated))) return patch.Add(Op::kAdd, {a, b});
  const std::optional<ConstantStep> step = ConstantStepOf(&node);
  return CanCarrySign(step) && m::Match(step->x, negated) ? WithNegatedConstant(*step, b, patch)
                                                          : nullptr;
}

Outcome AbsorbNeg(const Node& node, Patch& patch) {
  if (node.output()->facts.contents) return NoMatch();  // Other rules rebuild these.
  const Value* result =
      node.op == Op::kNeg ? WithoutOuterNeg(node.input(0), patch) : WithoutInnerNeg(node, patch);
  return result != nullptr ? patch.Replace(node, result) : NoMatch();
}

Outcome AbsorbReciprocal(const Node& mul, Patch& patch) {
  const Value* x = nullptr;
  const Value* divisor = nullptr;
  const Value* one = nullptr;
  const auto reciprocal =
      m::AnyOf(m::Op(Op::kReciprocal, m::Any(&divisor)),
               m::Op(Op::kDiv, m::Capture(&one, m::Splat(1)), m::Any(&divisor)));
  if (!IsFloat(mul.output()->type()) ||
      !m::Match(mul, m::Op(Op::kMul, m::Any(&x), m::OneUse(reciprocal))) ||
      (one != nullptr && !BroadcastsInto(one, divisor))) {
    return NoMatch();
  }
  if (MayFeedStepFunction(mul.output())) return RefuseForLastDigit(patch);
  return patch.Replace(mul, patch.Add(Op::kDiv, {x, divisor}));
}

Outcome SimplifyPow(const Node& pow, Patch& patch) {
  const Value* x = pow.input(0);
  const std::optional<double> exponent = SplatOf(pow.input(1));
  if (!IsFloat(x->type()) || !BroadcastsInto(pow.input(1), x)) return NoMatch();
  if (exponent == 0.5) {
    if (ValueRange(*x).lo == -Bounds::kInfinity) {
      return patch.Refuse("Pow and Sqrt differ at minus infinity");
    }
    return patch.Replace(pow, patch.Add(Op::kSqrt, {x}));
  }
  if (exponent != 2) return NoMatch();
  if (const Node* user = OnlyUser(pow.output()); user != nullptr && user->op == Op::kReduceMean) {
    return patch.Refuse("runtimes find a normalization by its Pow");
  }
  return patch.Replace(pow, patch.Add(Op::kMul, {x, x}));
}

}  // namespace

Rules UnaryRules() {
  return {
      {"remove-repeat",
       "Rounding what is already whole goes, and so does a second Sign or Abs",
       {Op::kAbs, Op::kCeil, Op::kFloor, Op::kRound, Op::kSign},
       RemoveRepeat},
      {"absorb-neg",
       "A Neg goes into a neighbouring Neg, Abs, Add or Sub, or into a constant factor",
       {Op::kAbs, Op::kAdd, Op::kDiv, Op::kMul, Op::kNeg, Op::kSub},
       AbsorbNeg},
      {"absorb-reciprocal", "x * (1 / y) becomes x / y", {Op::kMul}, AbsorbReciprocal},
      {"simplify-pow",
       "A Pow of 2 becomes a Mul, and a Pow of 0.5 a Sqrt, which are faster",
       {Op::kPow},
       SimplifyPow},
  };
}

}  // namespace onnxfold
