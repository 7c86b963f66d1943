#include "passes/static/padding.h"

#include "passes/static/tensors.h"
#include "rewrite/availability.h"
#include "rewrite/rounding.h"

namespace onnxfold {
namespace {

const Value* FirstValidRow(Builder& b, const Padded& x, int axis) {
  Rows* rows = x.axes[axis];
  if (rows->is_compact()) return b.Slice(x.value, {axis, 0, 1});
  return b.Gather(x.value, b.Add(Op::kArgMax, {b.Cast(rows->Mask(), DType::kFloat)}), axis);
}

bool CanBeTamed(const Builder& b, const Padded& x) {
  return RunsInLowPrecision(b.model()) && x.has_padding() && IsNumeric(x.value->type());
}

// A sum or a count may not fit in fp16, but the mean of all places and the share of valid ones do.
const Value* MeanByShares(Builder& b, const Padded& x, const std::vector<int>& axes,
                          bool keep_dims) {
  const DType type = x.value->type();
  const Value* mean =
      b.Reduce(Op::kReduceMean, Fill(b, x, axes, Zero(b, type)).value, axes, keep_dims);
  for (const int axis : axes) {
    Rows* rows = x.axes[axis];
    if (rows == nullptr) continue;
    const Value* share = b.Reduce(Op::kReduceMean, b.Cast(rows->Mask(), type), {});
    const Value* least = b.Scalar(type, 1 / static_cast<double>(rows->size()));
    mean = b.Add(Op::kDiv, {mean, b.Max(share, least)});
  }
  return mean;
}

}  // namespace

Padded FillWithCopies(Builder& b, Padded x, std::span<const int> axes, const Value* fallback) {
  for (const int axis : axes) {
    if (x.axes[axis] == nullptr || x.size(axis) == 0) continue;
    const Value* has_rows = b.Add(Op::kGreater, {x.axes[axis]->Count(), b.Int(0)});
    const Value* row = b.Where(has_rows, FirstValidRow(b, x, axis), fallback);
    x.value = b.Where(ValidPlaces(b, x, {{axis}}), x.value, row);
  }
  return x;
}

Padded Tamed(Builder& b, const Padded& x) {
  return CanBeTamed(b, x) ? Guarded(b, x, Zero(b, x.value->type())) : x;
}

Padded Guarded(Builder& b, const Padded& x, const Value* safe) {
  return CanBeTamed(b, x) ? FillWithCopies(b, x, AxesBetween(0, x.rank()), safe) : Fill(b, x, safe);
}

const Value* Loser(Builder& b, const Padded& x, const std::vector<int>& axes, Neutral worst) {
  const DType type = x.value->type();
  const Op extreme = worst == Neutral::kLowest ? Op::kReduceMin : Op::kReduceMax;
  if (!RunsInLowPrecision(b.model()) || !HasKernel(extreme, type, b.opset()) ||
      x.value->size() == 0) {
    return NeutralScalar(b, type, worst);
  }
  return b.Reduce(extreme, FillWithCopies(b, x, axes, Zero(b, type)).value, axes,
                  /*keep_dims=*/true);
}

Padded FillWithLosers(Builder& b, const Padded& x, const std::vector<int>& axes, Neutral worst) {
  return Fill(b, x, axes, Loser(b, x, axes, worst));
}

const Value* MeanOver(Builder& b, const Padded& x, const std::vector<int>& axes, bool keep_dims) {
  const DType type = x.value->type();
  // A sum, or a count, may not fit in 16 bits.
  const DType wide = IsFloat(type) && BitsOf(type) == 16 ? DType::kFloat : type;
  const Padded terms = x.With(b.Cast(x.value, wide));
  if (CanBeTamed(b, x) && IsFloat(type) && x.value->size() != 0) {
    return b.Cast(MeanByShares(b, terms, axes, keep_dims), type);
  }
  const Value* count = CountAlong(b, x, axes[0]);
  for (const int axis : std::span(axes).subspan(1)) count = Times(b, count, CountAlong(b, x, axis));
  const Value* sum =
      b.Reduce(Op::kReduceSum, Fill(b, terms, axes, Zero(b, wide)).value, axes, keep_dims);
  return b.Cast(b.Add(Op::kDiv, {sum, b.Cast(b.Max(count, b.Int(1)), wide)}), type);
}

}  // namespace onnxfold
