#pragma once

#include <vector>

#include "onnxfold/ir/model.h"

namespace onnxfold {

// Infers the subgraphs of the node, and returns the facts of its outputs.
std::vector<Facts> InferControlFlow(Model& model, const Node& node);

}  // namespace onnxfold
