// Writes tensors one after the other, on several cores, reading or computing each only then.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "io/output_file.h"
#include "onnxfold/ir/tensor.h"

namespace onnxfold {

// For what stands between the weights.
Tensor Verbatim(std::string bytes);

// `progress` may be empty. It is told, on the calling thread, what share is done, and may throw.
void StreamTo(OutputFile& file, std::span<const Tensor> parts,
              const std::function<void(double)>& progress);
void StreamTo(char* memory, std::span<const Tensor> parts,
              const std::function<void(double)>& progress);

}  // namespace onnxfold
