#pragma once

#include <cstdint>

#include "onnxfold/ir/model.h"

namespace onnxfold {

// Keeps a model that may not fit in memory from being folded into it. A runtime folds what is left
// as it loads the model.
class FoldMemory {
 public:
  // For a result that is computed only as it is saved, and is then released.
  static bool AllowsDeferring(const Model& model, const Node& node);
  // For one that is computed now, and stays. If this allows it, it counts as done.
  bool Claim(const Model& model, const Node& node, int64_t result_bytes);

 private:
  int64_t claimed_ = 0;
};

}  // namespace onnxfold
