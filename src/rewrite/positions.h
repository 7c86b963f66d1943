// Extents and positions as int64 values: constants where they are known, and computed otherwise.
#pragma once

#include "onnxfold/rewrite/builder.h"

namespace onnxfold {

// The constant that inference has worked out for `x`, or else `x`.
const Value* Folded(Builder& builder, const Value* x);

// A scalar. The rank of `x` may be unknown.
const Value* ExtentAlong(Builder& builder, const Value* x, int axis);

// Scalars side by side.
const Value* Stacked(Builder& builder, const Values& scalars);

// 0, 1, ... up to a scalar that is not negative. A computed one needs opset 9.
const Value* PositionsBelow(Builder& builder, const Value* count);

}  // namespace onnxfold
