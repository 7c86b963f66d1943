// Assignments to a range, such as x[:, 2:5] = v, which exporters write with a list of every point.
#include "passes/layout/index_grid.h"
#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

// With this many elements behind each index, a ScatterND is as fast as a copy.
constexpr int64_t kLongRun = 64;

// The data with the positions of `target` taken from `updates`.
Outcome Splice(const Node& scatter, const Piece& target, const Value* updates, Patch& patch) {
  const Dim start = target.range.start;
  const Dim end = start + target.range.length;
  const Dim extent = target.extent();
  if (target.range.step != 1) return patch.Refuse("the positions are not adjacent");
  if (!ProvablyLessEqual(0, start) || !ProvablyLessEqual(end, extent)) {
    return patch.Refuse("the range may lie outside the data");
  }
  const Dim run =
      Product(std::span(target.source->shape()).subspan(scatter.input(1)->dim(-1).constant()));
  if (scatter.input(1)->is_constant() && ProvablyLessEqual(kLongRun, run)) {
    return patch.Refuse("one ScatterND of whole rows is cheaper");
  }
  Values parts;
  if (start != 0) parts.push_back(Take(patch, {target.source, target.axis, {0, 1, start}}));
  parts.push_back(updates);
  if (end != extent) {
    parts.push_back(Take(patch, {target.source, target.axis, {end, 1, extent - end}}));
  }
  if (parts.front() == nullptr || parts.back() == nullptr) {
    return patch.Refuse("the bounds of the range are not constant");
  }
  return patch.Replace(scatter, patch.Concat(parts, target.axis));
}

Outcome Replace(const Node& scatter, Patch& patch) {
  if (scatter.String("reduction", "none") != "none" || !scatter.output()->has_rank()) {
    return NoMatch();
  }
  const std::optional<std::vector<SliceRange>> grid = IndexGrid(*scatter.input(1), patch.dims());
  if (!grid) return NoMatch();
  const Value* data = scatter.input(0);
  Shape box = data->shape();
  std::optional<Piece> target;
  for (int axis = 0; axis < std::ssize(*grid); ++axis) {
    SliceRange range = (*grid)[axis];
    if (ProvablyLess(range.start, 0)) range.start = range.start + box[axis];
    if (range.start == 0 && range.step == 1 && range.length == box[axis]) continue;
    if (target) return patch.Refuse("it writes part of more than one axis");
    target = {data, axis, range};
    box[axis] = range.length;
  }
  const Value* updates = ReshapeTo(patch, scatter.input(2), box);
  if (updates == nullptr) return patch.Refuse("the updates would need a computed Reshape");
  return target ? Splice(scatter, *target, updates, patch) : patch.Replace(scatter, updates);
}

}  // namespace

Rule ScatterNDToConcat() {
  return {"scatternd-to-concat",
          "A ScatterND over a range becomes a Concat with Slices, and over everything its updates",
          {Op::kScatterND},
          Replace};
}

}  // namespace onnxfold
