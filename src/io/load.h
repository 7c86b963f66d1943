#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include "onnxfold/ir/model.h"

namespace ONNX_NAMESPACE {
class ModelProto;
}

namespace onnxfold {

struct LoadOptions {
  bool inline_functions = true;
};

// Weights stay in their files, which the model keeps open.
std::unique_ptr<Model> Load(const std::filesystem::path& path, const LoadOptions& options = {});
std::unique_ptr<Model> Load(ONNX_NAMESPACE::ModelProto proto, const LoadOptions& options = {});

}  // namespace onnxfold
