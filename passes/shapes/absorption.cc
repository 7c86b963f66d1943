#include "passes/shapes/absorption.h"

#include <algorithm>
#include <ranges>

#include "ops/operands.h"
#include "passes/shapes/shapes.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

bool IsArgReduction(Op op) { return op == Op::kArgMax || op == Op::kArgMin; }

bool IsReduction(Op op) {
  return IsArgReduction(op) || (op >= Op::kReduceL1 && op <= Op::kReduceSumSquare);
}

Shape FlippedShape(const Node& reduction, const std::vector<int>& axes) {
  Shape shape = reduction.input(0)->shape();
  for (const int axis : std::views::reverse(axes)) {
    shape[axis] = 1;
    if (reduction.Flag("keepdims", true)) shape.erase(shape.begin() + axis);
  }
  return shape;
}

// The rank of the one index that makes the Gather give `shape`.
std::optional<int> IndexRankFor(const Node& gather, const Shape& shape) {
  const Tensor* index = gather.input(1)->tensor();
  Shape result = gather.input(0)->shape();
  const int rank = static_cast<int>(shape.size() + 1 - result.size());
  if (index == nullptr || index->size() != 1 || rank < 0 || rank > 1) return std::nullopt;
  const int axis = gather.input(0)->Axis(gather.Int("axis", 0));
  result.insert(result.erase(result.begin() + axis), rank, 1);
  return result == shape ? std::optional(rank) : std::nullopt;
}

Outcome IntoReduce(const Node& reshaping, Patch& patch) {
  const Node* inner = reshaping.input(0)->producer;
  if (inner == nullptr || !IsReduction(inner->op)) return NoMatch();
  const Shape& shape = reshaping.output()->shape();
  if (!CanAbsorbReshape(*inner, shape)) return NoMatch();
  if (!inner->output()->has_one_use() || inner->graph != reshaping.graph) {
    return patch.Refuse("the reduction would have to run again");
  }
  return patch.Replace(reshaping, AbsorbReshape(patch, *inner, shape));
}

}  // namespace

bool CanAbsorbReshape(const Node& node, const Shape& shape) {
  if ((node.op != Op::kGather && !IsReduction(node.op)) || !node.input(0)->has_rank()) return false;
  if (node.op == Op::kGather) return IndexRankFor(node, shape).has_value();
  if (node.input(1) != nullptr && node.input(1)->tensor() == nullptr) return false;
  const std::vector<int> axes = ReducedAxes(node);
  return !axes.empty() && FlippedShape(node, axes) == shape;
}

const Value* AbsorbReshape(Builder& builder, const Node& node, const Shape& shape) {
  if (node.op == Op::kGather) {
    const Tensor index = node.input(1)->tensor()->Reshaped(Ints(*IndexRankFor(node, shape), 1));
    return builder.Clone(node, {node.input(0), builder.Constant(index)}).output();
  }
  // Axes are counted from the front, since ONNX Runtime ignores a negative one of an empty tensor.
  const std::vector<int> axes = ReducedAxes(node);
  Attributes attributes = With(node.attributes, {"keepdims", node.Flag("keepdims", true) ? 0 : 1});
  Values inputs = {node.input(0)};
  if (IsArgReduction(node.op)) {
    attributes = With(std::move(attributes), {"axis", axes[0]});
  } else {
    inputs.push_back(builder.IntList(axes));
  }
  return builder.Clone(node, inputs, attributes).output();
}

Rule AbsorbReshapeInReduce() {
  return {"absorb-reshape-in-reduce",
          "A Squeeze or Unsqueeze of the reduced axes becomes the reduction's keepdims",
          ReshapingOps(), IntoReduce};
}

}  // namespace onnxfold
