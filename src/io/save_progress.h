#pragma once

#include <cstdint>

#include "io/export.h"
#include "io/save.h"

namespace onnxfold {

// Calls SaveOptions::progress as the weights are written.
class SaveProgress {
 public:
  SaveProgress(const Weights& weights, const SaveOptions& options) : options_(&options) {
    for (const auto& [proto, tensor] : weights) total_ += tensor.byte_size();
  }

  void StartOn(const Tensor& weight) {
    if (options_->progress) {
      options_->progress(static_cast<double>(done_) / static_cast<double>(total_));
    }
    done_ += weight.byte_size();
  }

 private:
  const SaveOptions* options_;
  int64_t done_ = 0;
  int64_t total_ = 0;
};

}  // namespace onnxfold
