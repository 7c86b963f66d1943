// From a file in any of ONNX's forms to a ModelProto.
#pragma once

#include <filesystem>
#include <memory>

#include "io/proto.h"
#include "onnxfold/ir/file.h"

namespace onnxfold {

// The result is seekable: what a pipe holds is read into memory.
std::shared_ptr<const InputFile> OpenModelFile(const std::filesystem::path& path);

// Tells the form by the contents. If they are no model, fails with what they are. The large tensors
// of a binary file are left in it, as by ReadWithoutWeights.
void ReadModel(const InputFile& file, pb::ModelProto& model);

}  // namespace onnxfold
