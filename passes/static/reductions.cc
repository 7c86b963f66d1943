// Reductions for which a neutral value is not the whole story.
#include <algorithm>

#include "ops/operands.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

Dim ReducedSize(const Site& site, const std::vector<int>& axes) {
  Dim size = 1;
  for (const int axis : axes) size = size * site.node.input(0)->dim(axis);
  return size;
}

}  // namespace

// Over no rows at all, ONNX Runtime gives 0 for integers, and -inf for ReduceLogSumExp.
void LowerReduction(Site& site) {
  Builder& b = site.b;
  const DType type = site.node.output()->type();
  const Dim size = ReducedSize(site, ReducedAxes(site.node));
  const bool is_log_sum = site.node.op == Op::kReduceLogSumExp;
  if (size.is_constant() || size.range().lo > 0 || type == DType::kBool ||
      (IsFloat(type) && !is_log_sum)) {
    return LowerBySignature(site);
  }
  site.Align();
  site.Neutralize();
  const Value* reduced = b.Clone(site.node, site.InputValues()).output();
  const Value* is_empty = b.Add(Op::kEqual, {site.scope.Count(size), b.Int(0)});
  const Value* of_nothing =
      NeutralScalar(b, type, IsFloat(type) ? Neutral::kLowest : Neutral::kZero);
  site.Bind(site.Result(b.Where(is_empty, of_nothing, reduced)));
}

void LowerMean(Site& site) {
  const bool is_pool = site.node.op == Op::kGlobalAveragePool;
  std::vector<int> axes = is_pool ? AxesBetween(0, site.inputs[0].rank()) : ReducedAxes(site.node);
  if (is_pool) axes.erase(axes.begin(), axes.begin() + 2);
  const Dim size = ReducedSize(site, axes);
  if (size.is_constant()) return LowerBySignature(site);
  site.Align();
  site.Bind(site.Result(MeanOver(site.b, site.inputs[0], axes, site.node.Flag("keepdims", true))));
}

// In compact form the first best row is a valid one, and the last best is unless all rows tie.
void LowerArgExtreme(Site& site) {
  Builder& b = site.b;
  const std::vector<int> axes = ReducedAxes(site.node);
  site.Align();
  Padded& x = site.inputs[0];
  if (ValidPlaces(b, x, axes) == nullptr) return site.BindClone();
  for (const int axis : axes) site.Compact({0, axis});
  const Neutral worst = site.node.op == Op::kArgMin ? Neutral::kHighest : Neutral::kLowest;
  x = Fill(b, x, axes, NeutralScalar(b, x.value->type(), worst));
  const Value* result = b.Clone(site.node, {x.value}).output();
  if (site.node.op == Op::kHardmax) return site.Bind(x.With(result));
  if (site.node.Flag("select_last_index")) {
    result = b.Min(result, site.scope.Count(Max(ReducedSize(site, axes) - 1, 0)));
  }
  site.Bind(site.Result(result));
}

// The operator keeps its input's shape, and each element depends on its own position alone.
void LowerByPosition(Site& site) {
  for (int axis = 0; axis < site.inputs[0].rank(); ++axis) {
    if (site.signature.LinkOf({0, axis}) == Axis::kUnlinked) site.Compact({0, axis});
  }
  site.Bind(site.inputs[0].With(site.b.Clone(site.node, site.InputValues()).output()));
}

}  // namespace onnxfold
