// A Slice of a Slice.
#include <algorithm>

#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"

namespace onnxfold {
namespace {

using Cut = Builder::Cut;

// No tensor is this long.
constexpr int64_t kOpenEnd = int64_t{1} << 60;

// For any extent, where both run forwards from a place that is counted from the front.
std::optional<Cut> ComposeBounds(const Cut& first, const Cut& second) {
  if (first.start < 0 || second.start < 0 || first.step < 0 || second.step < 0) return std::nullopt;
  const auto in_source = [&](int64_t at) {
    return (Dim(at) * first.step + first.start).constant();
  };
  Cut cut{first.axis, in_source(second.start), first.end,
          (Dim(first.step) * second.step).constant()};
  if (second.end >= kOpenEnd) return cut;
  if (second.end >= 0 && first.end >= 0) {
    cut.end = std::min(first.end, in_source(second.end));
  } else if (second.end < 0 && first.step == 1 && (first.end < 0 || first.end >= kOpenEnd)) {
    cut.end = (Dim(std::min<int64_t>(first.end, 0)) + second.end).constant();
  } else {
    return std::nullopt;
  }
  return cut;
}

std::optional<Cut> ComposeRanges(const Node& first, const Node& second, int axis, DimPool& dims) {
  const auto range_of = [&](const Node& slice) {
    const std::vector<SlicedAxis> sliced = SlicedAxes(slice, dims);
    return std::ranges::find(sliced, axis, &SlicedAxis::axis)->range;
  };
  const std::optional<SliceRange> inner = range_of(first);
  const std::optional<SliceRange> outer = range_of(second);
  if (!inner || !outer) return std::nullopt;
  return CutOf({first.input(0), axis, Compose(*inner, *outer)});
}

bool FeedsOnlySlices(const Value& value) {
  return std::ssize(value.uses) <= kMostPieces &&
         std::ranges::all_of(value.uses, [](const Use& use) {
           return use.node->op == Op::kSlice && use.index == 0;
         });
}

Outcome Merge(const Node& second, Patch& patch) {
  const Node* first = second.input(0)->ProducedBy(Op::kSlice);
  if (first == nullptr || !FeedsOnlySlices(*first->output())) return NoMatch();
  std::optional<std::vector<Cut>> cuts = ConstantCuts(*first);
  const std::optional<std::vector<Cut>> later_cuts = ConstantCuts(second);
  if (!cuts || !later_cuts) return patch.Refuse("some bounds are computed");
  for (const Cut& later : *later_cuts) {
    const auto earlier = std::ranges::find(*cuts, later.axis, &Cut::axis);
    if (earlier == cuts->end()) {
      cuts->push_back(later);
      continue;
    }
    std::optional<Cut> both = ComposeRanges(*first, second, later.axis, patch.dims());
    if (!both) both = ComposeBounds(*earlier, later);
    if (!both) return patch.Refuse("no one range is right for every extent of axis %d", later.axis);
    *earlier = *both;
  }
  std::ranges::sort(*cuts, {}, &Cut::axis);
  return patch.Replace(second, patch.Slice(first->input(0), *cuts));
}

}  // namespace

Rule MergeSlices() {
  return {"merge-slices", "A Slice of a Slice becomes one Slice", {Op::kSlice}, Merge};
}

}  // namespace onnxfold
