// A Slice of a Slice.
#include <algorithm>

#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"

namespace onnxfold {
namespace {

using Cut = Builder::Cut;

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
