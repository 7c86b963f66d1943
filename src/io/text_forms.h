// The three ways in which the onnx package writes a model as text.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "io/proto.h"

namespace onnxfold {

enum class TextForm : uint8_t { kOnnxSyntax, kTextProto, kJson };

// By the extensions that onnx.save knows. Any other stands for the binary form.
std::optional<TextForm> TextFormOf(const std::filesystem::path& path);

// Tells the form by the text.
void ParseText(const std::string& text, pb::ModelProto& model);

// Fails unless the text reads back as the same model. It may lack unknown fields, and in ONNX's
// syntax the notes on the model's parts.
std::string PrintText(pb::ModelProto model, TextForm form);

}  // namespace onnxfold
