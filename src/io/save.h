#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "absl/functional/function_ref.h"
#include "io/model_limits.h"
#include "onnxfold/ir/model.h"

namespace onnxfold {

struct SaveOptions {
  // For a result in memory. Weights that are unchanged in files of this folder stay there, and the
  // result refers to them. Without it the result holds them all.
  std::filesystem::path data_folder = {};
  // Told now and then what share of the bytes is done. It may throw.
  std::function<void(double)> progress = {};
  // The size above which a file's weights become external data.
  int64_t largest_file = kLargestProto;
};

// Returns the bytes written. Whatever fails, and whenever the process dies, `path` holds either the
// old model or the new one, with its weights. It may be the file that `model` was loaded from.
//
// Weights go to `path`.data if the source had external data, or if one file cannot hold them. The
// extension of `path` may choose a form of text.
int64_t Save(const Model& model, const std::filesystem::path& path,
             const SaveOptions& options = {});

// Calls `allocate` once, with the size that it also returns, and fills what that gives.
int64_t SaveToMemory(const Model& model, absl::FunctionRef<char*(size_t)> allocate,
                     const SaveOptions& options = {});

}  // namespace onnxfold
