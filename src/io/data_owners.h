// Which models need a data file, so that none loses it.
#pragma once

#include <filesystem>
#include <vector>

#include "onnxfold/ir/model.h"

namespace onnxfold {

// Whether the file at `model` is a model that refers to `data`.
bool RefersTo(const std::filesystem::path& model, const std::filesystem::path& data);

// The data files that were written for the model at `path`, and that nothing will need once it is
// replaced: neither the model that `source` was loaded from, nor another in the same folder.
std::vector<std::filesystem::path> DataFilesThatGoWith(const std::filesystem::path& path,
                                                       const Model& source);

// `path`.data, `path`.1.data and so on.
std::filesystem::path DataFileName(const std::filesystem::path& path, int number);

}  // namespace onnxfold
