#pragma once

#include "onnxfold/ir/model.h"

namespace onnxfold {

// Whether a runtime can be trusted with this node, whose inputs are known. It runs in our process,
// and the node may be in a branch that is never taken, so it must not crash or exhaust memory.
bool IsSafeToEvaluate(const Node& node, DimPool& dims);

}  // namespace onnxfold
