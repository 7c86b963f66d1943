// The checks that make a file safe to reason about. They are no stricter than ONNX Runtime's.
#pragma once

#include "io/proto.h"
#include "onnxfold/ir/model.h"

namespace onnxfold {

// The versions, and that there is a graph.
void ValidateHeader(const pb::ModelProto& model);

// Checks the number of operands and the attributes against ONNX's schema. Returns false if ONNX has
// no schema for the node, which a runtime may still know.
bool ValidateNode(const pb::NodeProto& node, const Model& model);

}  // namespace onnxfold
