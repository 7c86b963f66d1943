// libonnx's parser and printer for .onnxtxt, made safe for any text and exact for any number.
#pragma once

#include <string>

#include "io/proto.h"

namespace onnxfold {

void ParseOnnxSyntax(const std::string& text, pb::ModelProto& model);

// Moves the elements of tensors from raw_data to the typed fields, where the parser puts them.
std::string PrintOnnxSyntax(pb::ModelProto& model);

}  // namespace onnxfold
