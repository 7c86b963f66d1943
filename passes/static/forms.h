// Which of several exact constructions suits the model's target.
#pragma once

#include <cstdint>

#include "onnxfold/rewrite/builder.h"
#include "onnxfold/target.h"

namespace onnxfold {

// Without a target, one that has everything.
const Target& TargetOf(const Builder& b);

Target::Compaction CompactionFor(const Builder& b, int64_t bound);
Target::Nms NmsFor(const Builder& b, int64_t boxes, int64_t steps);

// Whether TopK takes this K.
bool CanSort(const Builder& b, int64_t k);
// Whether the target has the operator, and it takes the first of equal elements, as ONNX says it
// should.
bool HasStableTies(const Builder& b, Op op);

// int64: how many elements of a mask are set along an axis, up to and including each.
const Value* RunningCountOf(Builder& b, const Value* mask, int axis = 0);

}  // namespace onnxfold
