#pragma once

#include <vector>

#include "onnxfold/ir/model.h"

namespace onnxfold::verify {

// A weight that both models have under one name, and that differs by more than rounding in a few
// places. No rewrite does that, and a random input may well miss it.
struct ChangedWeight {
  const Value* in_original;
  Ints elements;
};

std::vector<ChangedWeight> ChangedWeights(const Model& original, const Model& result);

}  // namespace onnxfold::verify
