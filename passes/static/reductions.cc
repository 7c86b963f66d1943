// Reductions for which a neutral value is not the whole story.
#include <algorithm>

#include "ops/operands.h"
#include "passes/static/forms.h"
#include "passes/static/padding.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"
#include "rewrite/availability.h"
#include "rewrite/rounding.h"

namespace onnxfold {
namespace {

Dim ReducedSize(const Site& site, const std::vector<int>& axes) {
  Dim size = 1;
  for (const int axis : axes) size = size * site.node.input(0)->dim(axis);
  return size;
}

// Only -inf is neutral in front of an exponential, so in low precision the mask comes behind it.
bool MasksExponentials(const Site& site, const std::vector<int>& axes) {
  const Padded& x = site.inputs[0];
  return RunsInLowPrecision(site.b.model()) &&
         HasKernel(Op::kExp, x.value->type(), site.b.opset()) && x.value->size() != 0 &&
         std::ranges::any_of(axes, [&](int axis) { return x.axes[axis] != nullptr; });
}

struct Exponentials {
  const Value* shift;    // The largest valid element, with the reduced axes kept.
  const Value* shifted;  // The elements less that.
  const Value* terms;    // Their exponentials, and 0 in the padding.
  const Value* sum;      // Of those, and 1 if there is none.
};

Exponentials ExponentialsOf(Site& site, const std::vector<int>& axes) {
  Builder& b = site.b;
  const Value* zero = Zero(b, site.inputs[0].value->type());
  const Padded x = FillWithCopies(b, site.inputs[0], axes, zero);
  const Value* shift = b.Reduce(Op::kReduceMax, x.value, axes, /*keep_dims=*/true);
  if (site.node.op == Op::kReduceLogSumExp) {  // It is defined for infinities too.
    const Value* is_infinite = b.Add(Op::kIsInf, {b.Cast(shift, DType::kFloat)});
    shift = b.Where(is_infinite, zero, shift);
  }
  const Value* shifted = b.Add(Op::kSub, {x.value, shift});
  const Value* terms = Fill(b, x.With(b.Add(Op::kExp, {shifted})), axes, zero).value;
  const Value* is_empty = b.Add(Op::kEqual, {site.scope.Count(ReducedSize(site, axes)), b.Int(0)});
  return {shift, shifted, terms,
          b.Add(Op::kAdd, {b.Reduce(Op::kReduceSum, terms, axes, /*keep_dims=*/true),
                           b.Cast(is_empty, zero->type())})};
}

const Value* Reduced(Site& site, const std::vector<int>& axes) {
  Builder& b = site.b;
  if (site.node.op != Op::kReduceLogSumExp || !MasksExponentials(site, axes)) {
    site.Neutralize();
    return b.Clone(site.node, site.InputValues()).output();
  }
  const Exponentials e = ExponentialsOf(site, axes);
  const Value* kept = b.Add(Op::kAdd, {b.Add(Op::kLog, {e.sum}), e.shift});
  return site.node.Flag("keepdims", true) ? kept : b.Squeeze(kept, axes);
}

// The infinity that a reduction of no floats gives. Low precision has it only on such a run.
const Value* InfinityIf(Site& site, const Value* is_empty) {
  Builder& b = site.b;
  const DType type = site.node.output()->type();
  if (!RunsInLowPrecision(b.model())) return NeutralScalar(b, type, Neutral::kLowest);
  const Value* lowest = b.Add(Op::kLog, {b.Cast(b.Add(Op::kNot, {is_empty}), DType::kFloat)});
  return b.Cast(site.node.op == Op::kReduceMin ? b.Add(Op::kNeg, {lowest}) : lowest, type);
}

}  // namespace

// Over no rows at all, ONNX Runtime gives 0 for integers, and -inf for ReduceLogSumExp.
void LowerReduction(Site& site) {
  Builder& b = site.b;
  const DType type = site.node.output()->type();
  const std::vector<int> axes = ReducedAxes(site.node);
  const Dim size = ReducedSize(site, axes);
  const bool is_neutral_enough =
      IsFloat(type) && site.node.op != Op::kReduceLogSumExp && !RunsInLowPrecision(b.model());
  if (size.is_constant() || type == DType::kBool || is_neutral_enough)
    return LowerBySignature(site);
  site.Align();
  const Value* reduced = Reduced(site, axes);
  if (size.range().lo <= 0) {
    const Value* is_empty = b.Add(Op::kEqual, {site.scope.Count(size), b.Int(0)});
    reduced =
        b.Where(is_empty, IsFloat(type) ? InfinityIf(site, is_empty) : Zero(b, type), reduced);
  }
  site.Bind(site.Result(reduced));
}

void LowerSoftmax(Site& site) {
  Builder& b = site.b;
  const std::vector<int> axes = ReducedAxes(site.node);
  if (!MasksExponentials(site, axes)) return LowerBySignature(site);
  const Exponentials e = ExponentialsOf(site, axes);
  site.Bind(site.inputs[0].With(site.node.op == Op::kSoftmax
                                    ? b.Add(Op::kDiv, {e.terms, e.sum})
                                    : b.Add(Op::kSub, {e.shifted, b.Add(Op::kLog, {e.sum})})));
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
  if (site.node.op != Op::kHardmax && x.size(axes[0]) == 0) {
    x.value = Resized(b, x.value, axes[0], 1);  // The original ran, so it had no results.
  }
  if (ValidPlaces(b, x, axes) == nullptr) return site.BindClone();
  for (const int axis : axes) site.Compact({0, axis});
  const Neutral worst = site.node.op == Op::kArgMin ? Neutral::kHighest : Neutral::kLowest;
  x = FillWithLosers(b, x, axes, worst);
  const Value* result = b.Clone(site.node, {x.value}).output();
  if (site.node.op == Op::kHardmax) return site.Bind(x.With(result));
  if (site.node.Flag("select_last_index") || !HasStableTies(b, site.node.op)) {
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
