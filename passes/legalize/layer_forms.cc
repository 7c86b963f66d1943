// Layers in terms of reductions and arithmetic.
#include "ops/operands.h"
#include "passes/legalize/legalize.h"

namespace onnxfold {
namespace {

constexpr float kDefaultEpsilon = 1e-5F;

// Squares overflow in 16 bits, so runtimes take statistics in float.
const Value* Widened(Mending& m, const Value* x) {
  return m.b.Cast(x, m.in()->type() == DType::kDouble ? DType::kDouble : DType::kFloat);
}

const Value* Deviation(Mending& m, const Value* variance) {
  const Value* epsilon = m.b.Scalar(variance->type(), m.node.Float("epsilon", kDefaultEpsilon));
  return m.Apply(Op::kSqrt, {m.Apply(Op::kAdd, {variance, epsilon})});
}

struct Standardized {
  const Value* x;
  const Value* mean;
  const Value* deviation;
};

Standardized Standardize(Mending& m, int first_axis) {
  const std::vector<int> axes = AxesBetween(first_axis, m.in()->rank());
  Require(!axes.empty());
  const auto mean_of = [&](const Value* x) { return m.b.Reduce(Op::kReduceMean, x, axes, true); };
  const Value* x = Widened(m, m.in());
  const Value* mean = mean_of(x);
  x = m.Apply(Op::kSub, {x, mean});
  const Value* deviation = Deviation(m, mean_of(m.Apply(Op::kMul, {x, x})));
  return {m.b.Cast(m.Apply(Op::kDiv, {x, deviation}), m.in()->type()), mean, deviation};
}

const Value* Affine(Mending& m, const Value* x, const Value* scale, const Value* bias) {
  x = m.Apply(Op::kMul, {x, scale});
  return bias != nullptr ? m.Apply(Op::kAdd, {x, bias}) : x;
}

// A vector laid along axis 1 of the input.
const Value* PerChannel(Mending& m, const Value* vector) {
  Require(m.in()->rank() > 1 && vector->rank() == 1);
  return m.b.Unsqueeze(vector, AxesBetween(1, m.in()->rank() - 1));
}

Values AsLayerStatistics(Mending& m) {
  Require(m.node.Int("stash_type", 1) == 1);
  const auto [x, mean, deviation] = Standardize(m, m.in()->Axis(m.node.Int("axis", -1)));
  Values results = {Affine(m, x, m.in(1), m.node.input(2))};
  if (m.node.output_count() > 1) results.push_back(m.b.Cast(mean, DType::kFloat));
  if (m.node.output_count() > 2) {
    results.push_back(m.b.Cast(m.Apply(Op::kReciprocal, {deviation}), DType::kFloat));
  }
  return results;
}

Values AsInstanceStatistics(Mending& m) {
  const Value* scale = PerChannel(m, m.in(1));
  return {Affine(m, Standardize(m, 2).x, scale, PerChannel(m, m.in(2)))};
}

Values AsChannelArithmetic(Mending& m) {
  Require(m.node.output_count() == 1 && !m.node.Flag("training_mode"));
  const auto in = [&](int input) { return Widened(m, m.in(input)); };
  const Value* scale = m.Apply(Op::kDiv, {in(1), Deviation(m, in(4))});
  const Value* bias = m.Apply(Op::kSub, {in(2), m.Apply(Op::kMul, {in(3), scale})});
  return {m.b.Cast(Affine(m, in(0), PerChannel(m, scale), PerChannel(m, bias)), m.in()->type())};
}

// ONNX Runtime gives 0 for a norm of 0.
Values AsDivisionByNorm(Mending& m) {
  const Op op = m.node.Int("p", 2) == 1 ? Op::kReduceL1 : Op::kReduceL2;
  const Value* norm = m.b.Reduce(op, m.in(), {m.in()->Axis(m.node.Int("axis", -1))}, true);
  return {m.b.Where(m.Apply(Op::kEqual, {norm, m.Number(0)}), m.Number(0),
                    m.Apply(Op::kDiv, {m.in(), norm}))};
}

Values AsSpatialReduction(Mending& m) {
  Require(m.in()->rank() > 2);
  const Op op = m.node.op == Op::kGlobalMaxPool ? Op::kReduceMax : Op::kReduceMean;
  return {m.b.Reduce(op, m.in(), AxesBetween(2, m.in()->rank()), true)};
}

Values AsMatMul(Mending& m) {
  const auto matrix = [&](int input, const char* flag) {
    return m.node.Flag(flag) ? m.b.Transpose(m.in(input), {1, 0}) : m.in(input);
  };
  const auto scaled = [&](const Value* x, const char* factor) {
    const float number = m.node.Float(factor, 1);
    Require(number == 1 || IsFloat(x->type()));
    return number == 1 ? x : m.Apply(Op::kMul, {x, m.Number(number)});
  };
  const Value* y =
      scaled(m.Apply(Op::kMatMul, {matrix(0, "transA"), matrix(1, "transB")}), "alpha");
  if (m.node.input(2) == nullptr || m.node.Float("beta", 1) == 0) return {y};
  return {m.Apply(Op::kAdd, {y, scaled(m.in(2), "beta")})};
}

}  // namespace

std::vector<Form> LayerForms() {
  return {
      {{Op::kLayerNormalization}, AsLayerStatistics},
      {{Op::kInstanceNormalization}, AsInstanceStatistics},
      {{Op::kBatchNormalization}, AsChannelArithmetic},
      {{Op::kLpNormalization}, AsDivisionByNorm},
      {{Op::kGlobalAveragePool, Op::kGlobalMaxPool}, AsSpatialReduction},
      {{Op::kGemm}, AsMatMul},
  };
}

}  // namespace onnxfold
