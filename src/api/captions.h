// A few words on a value or a node, for a drawing.
#pragma once

#include <string>

#include "onnxfold/ir/graph.h"

namespace onnxfold {

// The elements of a small constant, and else the type, such as float[batch,3].
std::string CaptionOf(const Value& value);

// The constant operands and the attributes, such as: [0] [2] axis=1.
std::string CaptionOf(const Node& node);

}  // namespace onnxfold
