// Swish, Softplus and ReduceL2 are missing on purpose: ONNX Runtime runs their parts faster.
#include <cmath>
#include <numbers>

#include "onnxfold/rewrite/match.h"
#include "passes/algebra/constant_step.h"
#include "passes/algebra/reassociation.h"
#include "passes/fusion/fusion.h"
#include "passes/fusion/polynomial.h"

namespace onnxfold {
namespace {

constexpr Cubic kErfArgument = {0, 1 / std::numbers::sqrt2};
constexpr double kTanhSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr Cubic kTanhArgument = {0, kTanhSlope, 0, 0.044715 * kTanhSlope};
constexpr Cubic kHardSwishRamp = {0.5, 1.0 / 6};

Cubic Times(Cubic polynomial, double factor) {
  for (double& coefficient : polynomial) coefficient *= factor;
  return polynomial;
}

// The value in front of at most two steps of arithmetic with scalars.
const Value* BeforeScalarSteps(const Value* value) {
  for (int i = 0; i < 2 && value->has_one_use(); ++i) {
    const std::optional<ConstantStep> step = ConstantStepOf(value->producer);
    if (!step || step->constant->tensor()->size() != 1) break;
    value = step->x;
  }
  return value;
}

// An activation of the form x * coefficient * gate.
struct Gated {
  const Value* x;
  const Value* gate;
  double coefficient;
};
using GatedFusion = Outcome (*)(const Node&, const Gated&, Patch&);

template <GatedFusion fuse>
Outcome WithGate(const Node& root, Patch& patch) {
  if (!IsFloat(root.output()->type())) return NoMatch();
  const auto [coefficient, factors] = MonomialOf(root);
  if (factors.size() != 2) return NoMatch();
  for (const int i : {0, 1}) {
    if (!factors[i]->has_one_use()) continue;
    const Outcome outcome = fuse(root, {factors[1 - i], factors[i], coefficient}, patch);
    if (outcome != NoMatch()) return outcome;
  }
  return NoMatch();
}

Outcome FuseGelu(const Node& root, const Gated& gated, Patch& patch) {
  const Value* curve = BeforeScalarSteps(gated.gate);
  const bool is_erf = curve->ProducedBy(Op::kErf) != nullptr;
  if (!is_erf && curve->ProducedBy(Op::kTanh) == nullptr) return NoMatch();
  const std::optional<Cubic> gate = PolynomialIn(curve, gated.gate);
  const std::optional<Cubic> argument = PolynomialIn(gated.x, curve->producer->input(0));
  if (!gate || !argument) return NoMatch();
  const DType type = gated.x->type();
  const double sign = (*argument)[1] < 0 ? -1 : 1;  // Both curves are odd, and Erfc uses that.
  if (!IsClose(Times(*gate, gated.coefficient), {0.5, 0.5 * sign}, type)) return NoMatch();
  if (!IsClose(Times(*argument, sign), is_erf ? kErfArgument : kTanhArgument, type)) {
    return patch.Refuse("the constants are not those of Gelu");
  }
  if (patch.opset() < 20) return RefuseBelow(20, Op::kGelu, patch);
  Attributes attributes;
  if (!is_erf) attributes.push_back({"approximate", std::string("tanh")});
  return patch.Replace(root, patch.Add(Op::kGelu, {gated.x}, attributes));
}

// A top that is just below 1 on purpose keeps a later Log finite, so only the rounding of a
// reciprocal is forgiven.
bool ScalesToOne(double top, double coefficient, DType type) {
  if (top == 1 || coefficient == 1) return top == coefficient;
  return top > 0 && std::abs(top * coefficient - 1) <= (BitsOf(type) == 16 ? 3e-4 : 6e-8);
}

// The line in x that, clipped to [0, 1], gives coefficient * value.
std::optional<Cubic> RampOf(const Value* x, const Value* value, double coefficient) {
  if (const Node* hard = value->ProducedBy(Op::kHardSigmoid)) {
    if (hard->input(0) != x || coefficient != 1) return std::nullopt;
    return Cubic{hard->Float("beta", 0.5F), hard->Float("alpha", 0.2F)};
  }
  const Value* line = nullptr;
  double top = 0;
  if (!m::Match(value, m::Op(Op::kClip, m::Any(&line), m::Splat(0), m::AnySplat(&top))) ||
      !ScalesToOne(top, coefficient, x->type())) {
    return std::nullopt;
  }
  const std::optional<Cubic> ramp = PolynomialIn(x, line);
  if (!ramp || (*ramp)[2] != 0 || (*ramp)[3] != 0) return std::nullopt;
  return Times(*ramp, coefficient);
}

const Value* HardSigmoid(const Value* x, const Cubic& ramp, Patch& patch) {
  return patch.Add(Op::kHardSigmoid, {x},
                   {{"alpha", static_cast<float>(ramp[1])}, {"beta", static_cast<float>(ramp[0])}});
}

Outcome FuseHardSwish(const Node& root, const Gated& gated, Patch& patch) {
  const std::optional<Cubic> ramp = RampOf(gated.x, gated.gate, gated.coefficient);
  if (!ramp) return NoMatch();
  if (!IsClose(*ramp, kHardSwishRamp, gated.x->type())) {
    return patch.Refuse("the constants are not those of HardSwish");
  }
  if (patch.opset() >= 14) return patch.Replace(root, patch.Add(Op::kHardSwish, {gated.x}));
  if (gated.gate->ProducedBy(Op::kClip) == nullptr) return RefuseBelow(14, Op::kHardSwish, patch);
  return patch.Replace(root, patch.Add(Op::kMul, {gated.x, HardSigmoid(gated.x, *ramp, patch)}));
}

Outcome FuseHardSigmoid(const Node& root, Patch& patch) {
  const std::optional<Scaled> scaled =
      root.op == Op::kClip ? Scaled{root.output(), 1} : ScalingOf(root.output());
  const Node* clip = scaled ? scaled->x->ProducedBy(Op::kClip) : nullptr;
  if (clip == nullptr || !IsFloat(scaled->x->type())) return NoMatch();
  const Value* x = BeforeScalarSteps(clip->input(0));
  if (clip == &root ? x == clip->input(0) : !scaled->x->has_one_use()) return NoMatch();
  const std::optional<Cubic> ramp = RampOf(x, scaled->x, scaled->factor);
  if (!ramp) return NoMatch();
  // Far from 0, alpha * x + beta would cancel where the original subtracts exactly.
  if (!(std::abs((*ramp)[0]) <= 16) || !std::isnormal(static_cast<float>((*ramp)[1]))) {
    return patch.Refuse("the ramp is too far from 0, or too steep");
  }
  if (MayFeedStepFunction(root.output())) return RefuseForLastDigit(patch);
  return patch.Replace(root, HardSigmoid(x, *ramp, patch));
}

Outcome FuseMish(const Node& root, const Gated& gated, Patch& patch) {
  if (gated.coefficient != 1 ||
      !m::Match(gated.gate, m::Op(Op::kTanh, m::OneUse(m::Op(Op::kSoftplus, m::Is(gated.x)))))) {
    return NoMatch();
  }
  if (patch.opset() < 18) return RefuseBelow(18, Op::kMish, patch);
  return patch.Replace(root, patch.Add(Op::kMish, {gated.x}));
}

Outcome FuseLogSoftmax(const Node& log, Patch& patch) {
  const Node* softmax = log.input(0)->ProducedBy(Op::kSoftmax);
  if (softmax == nullptr) return NoMatch();
  if (!log.input(0)->has_one_use()) return patch.Refuse("the Softmax has other uses");
  return patch.Replace(log, patch.Add(Op::kLogSoftmax, softmax->inputs, softmax->attributes));
}

}  // namespace

Rules ActivationRules() {
  return {
      {"fuse-gelu",
       "Gelu spelled out with Erf or with Tanh becomes a Gelu, from opset 20",
       {Op::kDiv, Op::kMul},
       WithGate<FuseGelu>},
      {"fuse-hard-swish",
       "x * Clip(x + 3, 0, 6) / 6 becomes a HardSwish, or before opset 14 x * HardSigmoid(x)",
       {Op::kDiv, Op::kMul},
       WithGate<FuseHardSwish>},
      {"fuse-hard-sigmoid",
       "A line that is clipped and scaled to [0, 1] becomes a HardSigmoid",
       {Op::kClip, Op::kDiv, Op::kMul},
       FuseHardSigmoid},
      {"fuse-mish",
       "x * Tanh(Softplus(x)) becomes a Mish, from opset 18",
       {Op::kMul},
       WithGate<FuseMish>},
      {"fuse-log-softmax", "Log of Softmax becomes a LogSoftmax", {Op::kLog}, FuseLogSoftmax},
  };
}

}  // namespace onnxfold
