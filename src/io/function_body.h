#pragma once

#include <memory>

#include "onnxfold/ir/model.h"

namespace onnxfold {

// ONNX's definition of a standard operator in terms of others, as a model whose inputs and outputs
// are in the node's order. It may be of a later opset than the node. Null if there is none.
std::unique_ptr<Model> FunctionBodyOf(const Node& node);

}  // namespace onnxfold
