// Small constructions on tensors of static shape.
#pragma once

#include <vector>

#include "onnxfold/ops/signature.h"
#include "onnxfold/rewrite/builder.h"
#include "ops/operands.h"

namespace onnxfold {

Ints DimsOf(const Value* x);

// int64[size]: 0, 1, 2 and so on.
const Value* Iota(Builder& b, int64_t size);
const Value* NeutralScalar(Builder& b, DType type, Neutral neutral);
const Value* Zero(Builder& b, DType type);
// Also to dims that hold a 0, which Reshape would read as "copy".
const Value* ReshapedTo(Builder& b, const Value* x, const Ints& dims);
const Value* Expanded(Builder& b, const Value* x, const Ints& dims);

// For a value of one element.
const Value* AsScalar(Builder& b, const Value* x);
// A Gather by a vector, also of strings.
const Value* Gathered(Builder& b, const Value* x, const Value* places, int axis);

// A vector laid along one axis of a tensor of this rank, so that it broadcasts.
const Value* Along(Builder& b, const Value* vector, int axis, int rank);
// Cut to `size` along an axis, or extended by garbage.
const Value* Resized(Builder& b, const Value* x, int axis, int64_t size);
// Builds only the comparisons that the range of `x` does not make needless.
const Value* Clamped(Builder& b, const Value* x, int64_t lo, int64_t hi);
// An int64 index that counts from the front, given the extent from whose end it may count.
const Value* FromFront(Builder& b, const Value* index, const Value* extent);

// The coordinates of flat positions in a tensor of these extents, of which the first is not read.
Values CoordinatesAt(Builder& b, const Value* positions, const Values& extents);
// How many int64 steps from 0 stay short of `distance`. Not above 0 if they lead away from it.
const Value* StepsWithin(Builder& b, const Value* distance, const Value* step);

// These add no node for a scalar 0 or 1. `x` may be null in Plus, to start a sum.
const Value* Plus(Builder& b, const Value* x, const Value* y);
const Value* Times(Builder& b, const Value* x, const Value* y);

}  // namespace onnxfold
