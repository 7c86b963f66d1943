#pragma once

#include <filesystem>

#include "tools/zoo/entry.h"

namespace onnxfold::zoo {

// `path` is a folder, a model, a manifest, or the ONNX Model Zoo's manifest. The folder `excluded`
// is not searched.
Zoo ReadZoo(const std::filesystem::path& path, const std::filesystem::path& excluded);

}  // namespace onnxfold::zoo
