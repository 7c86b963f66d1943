// The forms of text that need protobuf's reflection. With lite protobuf these all fail, as does
// PrintText, which compares through it.
#pragma once

#include <string>

#include "io/proto.h"

namespace onnxfold {

void ParseTextProto(const std::string& text, pb::ModelProto& model);
void ParseJsonProto(const std::string& text, pb::ModelProto& model);

}  // namespace onnxfold
