// Orders that are exact whatever the target does with ties.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "onnxfold/rewrite/builder.h"

namespace onnxfold {

// int64[bound]: the places at which a flat mask is set, in order, and then some others. The mask's
// counts are asked for only by the forms that need them.
const Value* SetPlaces(Builder& b, const Value* mask, int64_t bound,
                       absl::FunctionRef<const Value*()> running_count,
                       absl::FunctionRef<const Value*()> count);

// The order that sorts the last axis, the lower index first among equals. With `breaks_ties` that
// holds even if TopK is not stable, which takes integers up to the square of the size.
const Value* StableOrder(Builder& b, const Value* keys, bool descends, bool breaks_ties);
bool CanBreakTies(const Builder& b, int64_t size);

const Value* InversePermutation(Builder& b, const Value* permutation);

// The indices of a TopK, in which elements that equal `worst` come in order. None may be worse.
// That keeps padding, which holds `worst`, behind the valid rows that hold it too.
const Value* IndicesWithWorstInOrder(Builder& b, const Node& topk, const Value* worst);

}  // namespace onnxfold
