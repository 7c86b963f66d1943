// Operators that can give their result with or without an axis of extent 1.
#pragma once

#include "onnxfold/rewrite/builder.h"

namespace onnxfold {

// Whether the node is a reduction that gives this shape once `keepdims` is flipped, or a Gather of
// one constant index that gives it once the index has another rank.
bool CanAbsorbReshape(const Node& node, const Shape& shape);
// That other node.
const Value* AbsorbReshape(Builder& builder, const Node& node, const Shape& shape);

}  // namespace onnxfold
