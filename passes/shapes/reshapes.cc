// Reshape, Flatten, Squeeze and Unsqueeze, which differ only in how they name the new shape.
#include <algorithm>
#include <ranges>

#include "onnxfold/rewrite/match.h"
#include "ops/contents.h"
#include "passes/shapes/shapes.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

// Chains shrink from the front, so a longer one has links that do not merge.
constexpr size_t kLongestChain = 6;

Outcome RemoveNoop(const Node& node, Patch& patch) {
  if (!HaveSameShape(node.input(0), node.output())) return NoMatch();
  return patch.Replace(node, node.input(0));
}

// What an element of the target makes of `data`, if that can be told.
std::optional<Dim> ExtentGiven(Dim element, const Value& data, int axis) {
  if (!element.range().Contains(0)) return element;
  if (!data.has_rank() || axis >= data.rank()) return std::nullopt;
  return NonzeroOr(element, data.dim(axis));
}

// The Reshape with its own target, applied to `source`. Null if a 0 might then mean something else.
const Value* Redirect(const Node& reshape, const Value* source, Patch& patch) {
  const Values inputs = {source, reshape.input(1)};
  if (reshape.Flag("allowzero")) return patch.Clone(reshape, inputs).output();
  const std::optional<std::vector<Dim>> target = ContentsOf(*reshape.input(1), patch.dims());
  if (!target) return nullptr;
  bool copies_the_same = true;
  bool is_literal = true;
  for (int axis = 0; axis < std::ssize(*target); ++axis) {
    const Dim element = (*target)[axis];
    if (!element.range().Contains(0)) continue;
    const Dim extent = reshape.output()->dim(axis);
    copies_the_same &= ExtentGiven(element, *source, axis) == extent;
    is_literal &= element == extent;
  }
  if (copies_the_same) return patch.Clone(reshape, inputs).output();
  if (!is_literal || patch.opset() < 14) return nullptr;
  return patch.Clone(reshape, inputs, {{"allowzero", 1}}).output();
}

Outcome Merge(const Node& node, Patch& patch) {
  std::vector<const Value*> sources;
  Dim nonzero = NonzeroProductOf(node);
  for (const Node* inner = node.input(0)->producer;
       inner != nullptr && IsReshaping(inner->op) && sources.size() < kLongestChain;
       inner = inner->input(0)->producer) {
    sources.push_back(inner->input(0));
    nonzero = nonzero * NonzeroProductOf(*inner);
  }
  if (sources.empty()) return NoMatch();
  for (const Value* source : std::views::reverse(sources)) {
    const Value* merged = node.output()->has_rank()
                              ? ReshapeTo(patch, source, node.output()->shape(), nonzero)
                              : nullptr;
    if (merged == nullptr && node.op == Op::kReshape) merged = Redirect(node, source, patch);
    if (merged != nullptr) return patch.Replace(node, merged);
  }
  return patch.Refuse("no one target gives this shape for every size, zero included");
}

}  // namespace

Rule RemoveNoopReshape() {
  return {"remove-noop-reshape",
          "A Reshape, Flatten, Squeeze, Unsqueeze, Expand or Tile that keeps the shape goes",
          {Op::kReshape, Op::kFlatten, Op::kSqueeze, Op::kUnsqueeze, Op::kExpand, Op::kTile},
          RemoveNoop};
}

Rule MergeReshapes() {
  return {"merge-reshapes",
          "A chain of Reshape, Flatten, Squeeze and Unsqueeze becomes one node, or none",
          ReshapingOps(), Merge};
}

}  // namespace onnxfold
