#pragma once

#include <cstdint>
#include <filesystem>

#include "onnxfold/ir/model.h"

namespace onnxfold {

// Returns the bytes written. Whatever fails, and whenever the process dies, `path` holds either the
// old model or the new one, with its weights. It may be the file that `model` was loaded from.
//
// Weights go to `path`.data if the source had external data, or if one file cannot hold them.
int64_t Save(const Model& model, const std::filesystem::path& path);

}  // namespace onnxfold
