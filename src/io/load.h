#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "onnxfold/ir/model.h"

namespace ONNX_NAMESPACE {
class ModelProto;
}

namespace onnxfold {

class TensorReader;

struct LoadOptions {
  bool inline_functions = true;
  // As Options::external_data_dir.
  std::filesystem::path data_folder = {};
};

// Weights stay in their files, which the model keeps open.
std::unique_ptr<Model> Load(const std::filesystem::path& path, const LoadOptions& options = {});
// Weights stay in `bytes`, which must outlive the model.
std::unique_ptr<Model> LoadBuffer(std::string_view bytes, const LoadOptions& options = {});
std::unique_ptr<Model> Load(ONNX_NAMESPACE::ModelProto proto, const LoadOptions& options = {});

// What all of them come to. Takes `proto` apart.
std::unique_ptr<Model> Load(ONNX_NAMESPACE::ModelProto& proto, TensorReader& tensors,
                            const LoadOptions& options);

}  // namespace onnxfold
