// Models for tests, in ONNX's text syntax.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "onnxfold/ir/model.h"
#include "onnxfold/onnxfold.h"

namespace onnxfold {

// A text that does not start with a header such as <ir_version: 8, opset_import: ["" : 11]> gets
// one for `opset`. Returns the serialized ModelProto.
std::string Serialized(std::string_view text, int opset = 18);
std::string Serialized(const Model& model);

// Loads and infers.
std::unique_ptr<Model> ParseModel(std::string_view text, int opset = 18);
std::unique_ptr<Model> LoadSerialized(const std::string& bytes);

// Calls Optimize, and on success replaces `bytes` by the result.
absl::StatusOr<Report> OptimizeSerialized(std::string& bytes, const Options& options = {});

// What ONNX's checker, with its shape inference, objects to. Empty if nothing.
std::string CheckerComplaint(const std::string& bytes);

// The graph without its names or its order of nodes, so that equal graphs print the same.
std::string Canonical(const Model& model);

// Such as "float[B, 2*S]". A symbol without a name prints as "?", or as "n" if it depends on data.
std::string TypeText(const Value& value);
const Value& ValueNamed(const Model& model, std::string_view name);

}  // namespace onnxfold
