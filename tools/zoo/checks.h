// Each fails by throwing.
#pragma once

#include <filesystem>

#include "tools/zoo/entry.h"

namespace onnxfold::zoo {

// That the model is there, and is the one that the manifest means.
void CheckIdentity(const Entry& entry);

// That ONNX's checker accepts `result` at each level at which it accepts `original`.
void CheckValidity(const std::filesystem::path& original, const std::filesystem::path& result);

}  // namespace onnxfold::zoo
