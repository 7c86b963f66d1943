// From a file in any of ONNX's forms to a ModelProto.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "onnxfold/ir/file.h"

namespace ONNX_NAMESPACE {
class ModelProto;
}

namespace onnxfold {

// What a pipe holds is read into memory, up to the size that a model can be.
std::shared_ptr<const InputFile> OpenSeekable(const std::filesystem::path& path);

enum class Encoding : uint8_t { kBinary, kText };

// Tells the form by the contents. If they are no model, fails with what they are. The large tensors
// of a binary file are left in it, as by ReadWithoutWeights.
Encoding ReadModel(const InputFile& file, ONNX_NAMESPACE::ModelProto& model);

}  // namespace onnxfold
