#pragma once

#include <filesystem>

#include "onnxfold/options.h"

namespace onnxfold {

// Opens ONNX Runtime when it is first called, since that takes longer than optimizing most models.
Evaluator OnnxRuntimeEvaluator(std::filesystem::path library = {});

}  // namespace onnxfold
