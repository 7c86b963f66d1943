// Expand, Tile and ConstantOfShape beside each other, and beside operators that only move elements.
#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "passes/shapes/expansion.h"
#include "passes/shapes/shape_builder.h"
#include "passes/shapes/shapes.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

// A target for the node that is to replace `node` and the expansion in front of it. Null if that
// takes more nodes than are freed.
const Value* TargetFor(const Shape& elements, const Node& node, Expansion inner, Patch& patch) {
  const auto dies = [](const Value* value) {
    return !value->is_constant() && value->has_one_use();
  };
  ShapeBuilder shapes(patch);
  shapes.OfferOperand(inner.target);
  const int budget = !dies(node.input(0)) ? 0 : 1 + static_cast<int>(dies(inner.target));
  if (node.op == Op::kReshape || node.op == Op::kExpand) shapes.OfferOperand(node.input(1));
  return shapes.BuildWithin({{elements.begin(), elements.end()}}, budget);
}

Outcome TileToExpand(const Node& tile, Patch& patch) {
  const Value& data = *tile.input(0);
  for (int axis = 0; axis < data.rank(); ++axis) {
    if (data.dim(axis) != 1 && data.dim(axis) != tile.output()->dim(axis)) return NoMatch();
  }
  // An extent of 0 stays 0 whatever the number of repeats, which Expand would reject.
  if (std::ranges::count(data.shape(), 0) > 0) return NoMatch();
  return patch.Replace(tile, patch.Add(Op::kExpand, tile.inputs));
}

Outcome MergeExpands(const Node& node, Expansion inner, Patch& patch) {
  const Value* direct = Expand(patch, {inner.source, node.input(1)});
  if (HaveSameShape(direct, node.output())) return patch.Replace(node, direct);
  Shape elements = node.output()->shape();
  for (int from_end = 1; from_end <= inner.source->rank(); ++from_end) {
    Dim& element = elements[elements.size() - from_end];
    if (element == inner.source->dim(-from_end)) element = 1;
  }
  const Value* target = TargetFor(elements, node, inner, patch);
  if (target == nullptr) return patch.Refuse("one target would take more nodes than it saves");
  return patch.Replace(node, Expand(patch, {inner.source, target}));
}

Outcome Simplify(const Node& node, Patch& patch) {
  const Value* data = node.input(0);
  if (!data->has_rank() || !node.output()->has_rank()) return NoMatch();
  if (node.op == Op::kTile) return TileToExpand(node, patch);
  if (const auto axes = ExtraUnitAxes(node.output()->shape(), data->shape())) {
    return patch.Replace(node, patch.Unsqueeze(data, *axes));
  }
  const std::optional<Expansion> inner = ExpansionOf(data, patch);
  return inner ? MergeExpands(node, *inner, patch) : NoMatch();
}

Outcome Refill(const Node& node, Patch& patch) {
  std::optional<Expansion> inner = ExpansionOf(node.input(0), patch);
  if (!inner || inner->source->size() != 1 || !node.output()->has_rank()) return NoMatch();
  if (const Tensor* filler = inner->source->tensor()) {
    inner->source = patch.Constant(filler->Reshaped({}));
  }
  if (inner->source->rank() > node.output()->rank()) return NoMatch();
  const Value* target = TargetFor(node.output()->shape(), node, *inner, patch);
  if (target == nullptr) return patch.Refuse("the new shape would take more nodes than it saves");
  return patch.Replace(node, Expand(patch, {inner->source, target}));
}

}  // namespace

Rule SimplifyExpand() {
  return {"simplify-expand",
          "Two Expands become one, a Tile of unit dims an Expand, and one that adds only unit dims "
          "an Unsqueeze",
          {Op::kExpand, Op::kTile},
          Simplify};
}

Rule RefillSplat() {
  return {"refill-splat",
          "A tensor of one repeated value is made in its final shape, not reshaped or cut to it",
          {Op::kReshape, Op::kFlatten, Op::kSqueeze, Op::kUnsqueeze, Op::kTranspose, Op::kSlice,
           Op::kGather, Op::kTile},
          Refill};
}

}  // namespace onnxfold
