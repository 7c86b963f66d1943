// Whether a node that we would like to add can be written, and run.
#pragma once

#include <optional>
#include <string>

#include "onnxfold/ir/graph.h"

namespace onnxfold {

// Whether ONNX Runtime's CPU provider runs the operator on this type. ONNX allows many more.
bool HasKernel(Op op, DType type, int opset);

// From opset 19, ONNX Runtime's AveragePool with count_include_pad takes the wrong element of
// `pads` for the end of an axis, and so divides by too little where that one is smaller.
bool MiscountsPadding(const Ints& pads);

// Why the node must not be added to its model, or nothing if it may. A `precedent` of the same
// operator and type, from the original model, shows that the user's runtime has the kernel.
std::optional<std::string> WhyUnavailable(const Node& node, const Node* precedent);

}  // namespace onnxfold
