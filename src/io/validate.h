// The checks that make a file safe to reason about. They are no stricter than ONNX Runtime's.
#pragma once

#include "io/proto.h"
#include "onnxfold/ir/model.h"

namespace onnxfold {

// The versions, and that there is a graph.
void ValidateHeader(const pb::ModelProto& model);

// These hold a model to the limits of model_limits.h.
void ValidateNesting(const pb::ModelProto& model);
[[noreturn]] void FailOnNesting();
void ValidateRank(const std::string& name, int rank);
// Also that none is negative.
void ValidateDims(const std::string& name, const google::protobuf::RepeatedField<int64_t>& dims);

// Checks the number of operands and the attributes against ONNX's schema. Returns false if ONNX has
// no schema for the node, which a runtime may still know.
bool ValidateNode(const pb::NodeProto& node, const Model& model);

}  // namespace onnxfold
