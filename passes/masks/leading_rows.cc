#include "passes/masks/leading_rows.h"

#include "onnxfold/ops/signature.h"
#include "ops/operands.h"
#include "ops/value_range.h"

namespace onnxfold {
namespace {

std::optional<int64_t> EndOfPrefix(const Node& slice, int axis, DimPool& dims) {
  const Signature operands(slice, dims);
  const std::vector<SlicedAxis> sliced = SlicedAxes(slice, dims);
  for (size_t i = 0; i < sliced.size(); ++i) {
    const auto& [sliced_axis, range] = sliced[i];
    const Interval end = operands.Contents(2)[i].range();
    if (sliced_axis == axis && range && range->step > 0 &&
        operands.Contents(1)[i].range().lo >= 0 && end.lo >= 0 && end.has_upper()) {
      return end.hi;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<int64_t> LeadingRowsRead(const Use& use, int axis, DimPool& dims) {
  const Node& user = *use.node;
  if (use.index != 0) return std::nullopt;
  if (user.op == Op::kSlice) return EndOfPrefix(user, axis, dims);
  if (user.op != Op::kGather || AxisOf(user) != axis) return std::nullopt;
  const Interval indices = ValueRange(*user.input(1)).ToInterval();
  return indices.lo >= 0 && indices.has_upper() ? std::optional(indices.hi + 1) : std::nullopt;
}

}  // namespace onnxfold
