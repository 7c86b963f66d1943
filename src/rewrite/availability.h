// Whether a node that we would like to add can be written, and run.
#pragma once

#include <optional>
#include <string>

#include "ir/graph.h"

namespace onnxfold {

// Whether ONNX Runtime's CPU provider runs the operator on this type. ONNX allows many more.
bool HasKernel(Op op, DType type, int opset);

// Why the node must not be added to its model, or nothing if it may. A `precedent` of the same
// operator and type, from the original model, shows that the user's runtime has the kernel.
std::optional<std::string> WhyUnavailable(const Node& node, const Node* precedent);

}  // namespace onnxfold
