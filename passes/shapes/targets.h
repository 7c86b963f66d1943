// Ways to ask for a shape that leave less to compute at run time.
#pragma once

#include <optional>
#include <vector>

#include "onnxfold/rewrite/builder.h"
#include "shape/nonzero_dims.h"

namespace onnxfold {

inline std::vector<Op> ReshapingOps() {
  return {Op::kReshape, Op::kFlatten, Op::kSqueeze, Op::kUnsqueeze};
}

// The producer, if it changes only the dims and the rank of its input is known.
const Node* ReshapingOf(const Value* value);

// The axes of `longer` whose removal leaves `shorter`, if they all have extent 1.
std::optional<std::vector<int>> ExtraUnitAxes(const Shape& longer, const Shape& shorter);

// Each of these gives `x` the shape with no computed operand and at most one node, or is null. The
// shape must have as many elements as `x`. `nonzero` is a dim that is known not to be zero.
const Value* ReshapeByConstant(Builder& builder, const Value* x, const Shape& shape, Dim nonzero);
const Value* ReshapeTo(Builder& builder, const Value* x, const Shape& shape, Dim nonzero = 1);

// Elements that have the same effect as those of an operand, with as many constants as is exact: 0
// and -1 for Reshape, 1 for Expand, and positions from the end for Slice. Nothing for other uses.
std::optional<std::vector<Dim>> SparestOperand(const Use& use, DimPool& dims);

}  // namespace onnxfold
