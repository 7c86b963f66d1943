// Layers that use the number of rows along a padded axis, and not just the rows.
#include <algorithm>

#include "ops/operands.h"
#include "passes/static/padding.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

bool IsPaddedAlong(const Padded& x, const std::vector<int>& axes) {
  return std::ranges::any_of(axes, [&](int axis) { return x.axes[axis] != nullptr; });
}

// (x - mean) / sqrt(variance + epsilon), in float or better, over the valid rows of some axes.
const Value* Standardized(Builder& b, Padded x, const std::vector<int>& axes, float epsilon,
                          bool centers = true) {
  const DType type = x.value->type();
  x.value = b.Cast(x.value, type == DType::kDouble ? type : DType::kFloat);
  if (centers) x.value = b.Add(Op::kSub, {x.value, MeanOver(b, x, axes, true)});
  const Value* variance = MeanOver(b, x.With(b.Add(Op::kMul, {x.value, x.value})), axes, true);
  const Value* deviation =
      b.Add(Op::kSqrt, {b.Add(Op::kAdd, {variance, b.Scalar(x.value->type(), epsilon)})});
  return b.Cast(b.Add(Op::kDiv, {x.value, deviation}), type);
}

// The scale and the bias are inputs 1 and 2, and `place` makes each broadcast.
void BindScaled(Site& site, const Value* standardized,
                absl::FunctionRef<const Value*(const Value*)> place) {
  Builder& b = site.b;
  const Value* scale = place(site.inputs[1].value);
  const Value* result = b.Add(Op::kMul, {b.Cast(standardized, scale->type()), scale});
  if (site.node.input(2) != nullptr)
    result = b.Add(Op::kAdd, {result, place(site.inputs[2].value)});
  site.Bind(site.inputs[0].With(result));
}

float EpsilonOf(const Node& node) { return node.Float("epsilon", 1e-5F); }

}  // namespace

void LowerLayerNormalization(Site& site) {
  const int rank = site.inputs[0].rank();
  const std::vector<int> axes = AxesBetween(NormalizeAxis(site.node.Int("axis", -1), rank), rank);
  if (!IsPaddedAlong(site.inputs[0], axes)) return LowerBySignature(site);
  Require(!site.node.IsOutputUsed(1) && !site.node.IsOutputUsed(2));
  for (int axis = 0; axis < rank; ++axis) {
    Ports ports;
    for (int input = 0; input < site.node.input_count(); ++input) {
      const int own_axis = axis - rank + site.inputs[input].rank();
      if (own_axis >= 0) ports.push_back({input, own_axis});
    }
    site.Unify(ports, site.extent(axis), /*broadcasts=*/true);
  }
  const bool centers = site.node.op == Op::kLayerNormalization;
  BindScaled(site, Standardized(site.b, site.inputs[0], axes, EpsilonOf(site.node), centers),
             [](const Value* parameter) { return parameter; });
}

// An instance is a group of one channel.
void LowerGroupNormalization(Site& site) {
  Builder& b = site.b;
  const int rank = site.inputs[0].rank();
  if (!IsPaddedAlong(site.inputs[0], AxesBetween(2, rank))) return LowerBySignature(site);
  site.Align();
  const Padded& x = site.inputs[0];
  const int64_t groups = site.node.Int("num_groups", x.size(1));
  Require(groups > 0 && x.size(1) % groups == 0 && (groups == x.size(1) || x.axes[1] == nullptr));
  Padded grouped = x;
  Ints dims = DimsOf(x.value);
  dims[1] = groups;
  dims.insert(dims.begin() + 2, x.size(1) / groups);
  grouped.axes.insert(grouped.axes.begin() + 2, nullptr);
  grouped.value = b.Reshape(x.value, dims);
  const Value* standardized =
      Standardized(b, grouped, AxesBetween(2, rank + 1), EpsilonOf(site.node));
  BindScaled(site, b.Reshape(standardized, DimsOf(x.value)),
             [&](const Value* parameter) { return Along(b, parameter, 1, rank); });
}

void LowerMeanVarianceNormalization(Site& site) {
  const Padded& x = site.inputs[0];
  const std::vector<int> axes = NormalizeAxes(site.node.IntList("axes", {0, 2, 3}), x.rank());
  if (!IsPaddedAlong(x, axes)) return LowerBySignature(site);
  site.Bind(x.With(Standardized(site.b, x, axes, 0)));
}

// The operator's own sequence_lens stops each sequence at its last valid step.
void LowerRecurrent(Site& site) {
  constexpr int kLengths = 4;
  Builder& b = site.b;
  const int time = site.node.Flag("layout") ? 1 : 0;
  if (!site.ObservesPadding(0, time)) return LowerBySignature(site);
  site.Align();
  site.Compact({0, time});
  site.MakeGuardedInputsSafe();
  const Padded x = site.inputs[0];
  site.inputs.resize(std::max<size_t>(site.inputs.size(), kLengths + 1));
  if (site.inputs[kLengths].value == nullptr) {
    site.inputs[kLengths].value =
        Expanded(b, b.Cast(x.axes[time]->Count(), DType::kInt32), {x.size(1 - time)});
  } else if (site.scope.lowering().limits.is_active()) {
    site.inputs[kLengths].value = b.Min(site.inputs[kLengths].value,
                                        b.Scalar(DType::kInt32, static_cast<double>(x.size(time))));
  }
  const Node& clone = b.Clone(site.node, site.InputValues());
  for (int i = 0; i < site.node.output_count(); ++i) {
    if (site.node.output(i) == nullptr) continue;
    Padded result = site.Result(clone.output(i), i);
    if (i == 0) result.axes[time] = x.axes[time];
    site.Bind(result, i);
  }
}

// Padding gets the label that the loss ignores, so it counts in neither the sum nor the mean.
void LowerLoss(Site& site) {
  Builder& b = site.b;
  if (site.node.String("reduction", "mean") == "none") return LowerBySignature(site);
  for (int axis = 0; axis < site.inputs[1].rank(); ++axis) {
    site.Unify({{0, axis == 0 ? 0 : axis + 1}, {1, axis}}, site.node.input(1)->dim(axis));
  }
  Require(site.inputs[0].axes[1] == nullptr);
  const int64_t ignored = site.node.Int("ignore_index", -1);
  Padded& labels = site.inputs[1];
  labels = Fill(b, labels, b.Constant(Tensor::FromInts(labels.value->type(), {}, {{ignored}})));
  site.inputs[0] = Fill(b, site.inputs[0], Zero(b, site.inputs[0].value->type()));
  const Node& clone =
      b.Clone(site.node, site.InputValues(), With(site.node.attributes, {"ignore_index", ignored}));
  site.Bind({clone.output(0)});
  site.Bind(site.inputs[0].With(clone.output(1)), 1);
}

// As a comparison, since ONNX Runtime has OneHot for few combinations of types.
void LowerOneHot(Site& site) {
  if (!HasComputedShapeOperand(site.node)) return LowerBySignature(site);
  Builder& b = site.b;
  site.Align();
  const int rank = site.node.output()->rank();
  const int axis = NormalizeAxis(site.node.Int("axis", -1), rank);
  const Dim depth = site.extent(axis);
  if (site.Introduces(depth)) {
    site.scope.Measure(depth, b.Cast(AsScalar(b, site.inputs[1].value), DType::kInt64));
  }
  const Value* given = b.Unsqueeze(site.inputs[0].value, {axis});
  const Value* whole = b.Cast(given, DType::kInt64);
  const Value* is_hot = b.Add(Op::kEqual, {FromFront(b, whole, site.scope.Count(depth)),
                                           Along(b, Iota(b, site.scope.Bound(depth)), axis, rank)});
  if (IsFloat(given->type())) {  // In ONNX Runtime a fraction selects nothing.
    is_hot = b.Add(Op::kAnd, {is_hot, b.Add(Op::kEqual, {given, b.Cast(whole, given->type())})});
  }
  const auto value = [&](int64_t i) { return b.Gather(site.inputs[2].value, b.Int(i)); };
  Padded result = site.Result(b.Where(is_hot, value(1), value(0)));
  result.axes[axis] = site.scope.Compact(depth);
  site.Bind(result);
}

}  // namespace onnxfold
