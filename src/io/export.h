#pragma once

#include <vector>

#include "io/proto.h"
#include "onnxfold/ir/model.h"

namespace onnxfold {

// The large initializers of an exported model, whose protos have no data yet, in file order.
using Weights = std::vector<std::pair<pb::TensorProto*, Tensor>>;

Weights ExportWithoutWeights(const Model& model, pb::ModelProto& proto);
void Export(const Model& model, pb::ModelProto& proto);

// For any attribute but a graph.
void ExportPlainAttribute(const Attribute& attribute, pb::AttributeProto& proto);

}  // namespace onnxfold
