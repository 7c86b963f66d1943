#include "ops/operands.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "io/model_limits.h"
#include "onnxfold/ops/signature.h"

namespace onnxfold {
namespace {

std::vector<int> Ascending(std::vector<int> axes) {
  std::ranges::sort(axes);
  return axes;
}

Ints ConstantOperand(const Node& node, int input) {
  std::optional<Ints> constants = node.input(input)->ints();
  if (!constants) throw Undecidable();
  return *std::move(constants);
}

// A bound of Slice counted from the front, and clamped.
Dim ResolveBound(Dim bound, Dim extent, Dim least, Dim most) {
  // No tensor is this long, so such a bound means "to the end" whatever the extent is.
  constexpr int64_t kBeyondAnyExtent = int64_t{1} << 60;
  if (bound.range().lo >= kBeyondAnyExtent) return most;
  if (bound.range().hi <= -kBeyondAnyExtent) return Min(least, most);
  const Dim is_negative = Clamp(bound * -1, 0, 1);
  return Clamp(bound + is_negative * extent, least, most);
}

std::optional<SliceRange> ResolveRange(Dim extent, Dim start, Dim end, Dim step) {
  if (!step.is_constant()) return std::nullopt;
  const int64_t stride = step.constant();
  Require(stride != 0 && stride != std::numeric_limits<int64_t>::min());
  // With these ends and a negative step, ONNX Runtime runs to the front and the spec gives nothing.
  if (stride < 0 &&
      (end.range().Contains(std::numeric_limits<int32_t>::max()) ||
       end == std::numeric_limits<int64_t>::max()) &&
      (end.is_constant() || end.is_data_dependent())) {
    return std::nullopt;
  }
  const Dim most = stride > 0 ? extent : extent - 1;
  const Dim first = ResolveBound(start, extent, 0, most);
  // ONNX Runtime reads this end, which is TensorFlow's, as "to the end" too.
  const Dim last = end == std::numeric_limits<int32_t>::max()
                       ? most
                       : ResolveBound(end, extent, stride > 0 ? 0 : -1, most);
  const Dim distance = Max(stride > 0 ? last - first : first - last, 0);
  return SliceRange{first, stride, CeilDiv(distance, std::abs(stride))};
}

}  // namespace

std::vector<int> AxesBetween(int first, int last) {
  std::vector<int> axes(last - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

std::vector<int> MovingAxis(int rank, int from, int to) {
  std::vector<int> permutation = AxesBetween(0, rank);
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return permutation;
}

std::vector<int> NormalizeAxes(const Ints& axes, int rank) {
  std::vector<int> normalized;
  for (const int64_t axis : axes) {
    Require(std::ranges::count(normalized, NormalizeAxis(axis, rank)) == 0);
    normalized.push_back(NormalizeAxis(axis, rank));
  }
  return normalized;
}

std::vector<int> PermutationOf(const Node& transpose) {
  const int rank = transpose.input(0)->rank();
  if (const auto* permutation = transpose.Find<Ints>("perm")) {
    Require(std::ssize(*permutation) == rank);
    return NormalizeAxes(*permutation, rank);
  }
  std::vector<int> reversed = AxesBetween(0, rank);
  std::ranges::reverse(reversed);
  return reversed;
}

std::vector<int> SqueezedAxes(const Node& squeeze) {
  const Value& data = *squeeze.input(0);
  if (squeeze.input(1) != nullptr) {
    const Ints axes = ConstantOperand(squeeze, 1);
    // Given no axes, ONNX Runtime squeezes all and ONNX's inference none.
    Require(!axes.empty() ||
            std::ranges::none_of(data.shape(), [](Dim dim) { return dim.range().Contains(1); }));
    return Ascending(NormalizeAxes(axes, data.rank()));
  }
  std::vector<int> axes;
  for (int axis = 0; axis < data.rank(); ++axis) {
    if (data.dim(axis) == 1) {
      axes.push_back(axis);
    } else {
      Require(!data.dim(axis).range().Contains(1));
    }
  }
  return axes;
}

std::vector<int> UnsqueezedAxes(const Node& unsqueeze) {
  const Ints axes = ConstantOperand(unsqueeze, 1);
  Require(axes.size() <= kLargestRank);
  return Ascending(NormalizeAxes(axes, unsqueeze.input(0)->rank() + static_cast<int>(axes.size())));
}

std::vector<int> ReducedAxes(const Node& node) {
  const Value& data = *node.input(0);
  switch (node.op) {
    case Op::kArgMax:
    case Op::kArgMin:
      return {data.Axis(node.Int("axis", 0))};
    case Op::kSoftmax:
    case Op::kLogSoftmax:
    case Op::kHardmax:
      if (node.opset >= 13) return {data.Axis(node.Int("axis", -1))};
      return AxesBetween(data.Axis(node.Int("axis", 1)), data.rank());  // They flatten.
    default:
      const Ints axes = node.input(1) != nullptr ? ConstantOperand(node, 1) : Ints{};
      if (!axes.empty()) return Ascending(NormalizeAxes(axes, data.rank()));
      return AxesBetween(0, node.Flag("noop_with_empty_axes") ? 0 : data.rank());
  }
}

std::vector<SlicedAxis> SlicedAxes(const Node& slice, DimPool& dims) {
  const Signature s(slice, dims);
  const std::vector<Dim> starts = s.Contents(1);
  const std::vector<Dim> ends = s.Contents(2);
  const int count = static_cast<int>(starts.size());
  const int rank = s.in(0).rank();
  const std::vector<int> axes =
      s.has(3) ? NormalizeAxes(s.Constants(3), rank) : AxesBetween(0, count);
  const std::vector<Dim> steps = s.has(4) ? s.Contents(4) : std::vector<Dim>(count, 1);
  Require(std::ssize(ends) == count && std::ssize(axes) == count && std::ssize(steps) == count);
  std::vector<SlicedAxis> sliced;
  sliced.reserve(count);
  for (int i = 0; i < count; ++i) {
    sliced.push_back({axes[i], ResolveRange(s.in(0).dim(axes[i]), starts[i], ends[i], steps[i])});
  }
  return sliced;
}

std::vector<Dim> SplitSizes(const Node& split, DimPool& dims) {
  const Signature s(split, dims);
  const Dim extent = s.in(0).dim(split.Int("axis", 0));
  const int count = split.output_count();
  if (s.has(1) && s.in(1).size() != 0) {
    std::vector<Dim> sizes = s.Contents(1);
    Require(std::ssize(sizes) == count);
    Dim total = 0;
    for (Dim& size : sizes) total = total + (size = Max(size, 0));
    Require(!ProvablyDifferent(total, extent));
    for (Dim& size : sizes) size = size.is_data_dependent() ? Min(size, extent) : size;
    return sizes;
  }
  Require(split.Int("num_outputs", count) == count);
  // From opset 18 the last piece may be shorter. Before, the extent has to divide.
  std::vector<Dim> sizes(count,
                         split.opset >= 18 ? CeilDiv(extent, count) : FloorDiv(extent, count));
  const Dim last = extent - sizes[0] * (count - 1);
  if (split.opset >= 18) sizes.back() = Max(last, 0);
  Require(!ProvablyDifferent(last, sizes.back()));
  return sizes;
}

std::vector<Padding> PaddingOf(const Node& pad, DimPool& dims) {
  const Signature s(pad, dims);
  const int rank = s.in(0).rank();
  const std::vector<int> axes =
      s.has(3) ? NormalizeAxes(s.Constants(3), rank) : AxesBetween(0, rank);
  const std::vector<Dim> pads = s.Contents(1);
  Require(pads.size() == 2 * axes.size());
  std::vector<Padding> padding(rank);
  for (size_t i = 0; i < axes.size(); ++i) padding[axes[i]] = {pads[i], pads[axes.size() + i]};
  return padding;
}

}  // namespace onnxfold
