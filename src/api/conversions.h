// The operators that a newer opset defines otherwise. Most changes need nothing here: they only add
// types or attributes, or turn an attribute into an input, which the IR hides.
#pragma once

#include <string_view>

#include "onnxfold/rewrite/rule.h"

namespace onnxfold {

bool ChangesMeaning(std::string_view type, int from, int to);

// Says at the patch's opset what a node of the default domain meant at the opset `from`. No match
// if the node can stay as it is.
Outcome Convert(const Node& node, int from, Patch& patch);

}  // namespace onnxfold
