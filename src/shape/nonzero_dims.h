#pragma once

#include "onnxfold/ir/model.h"

namespace onnxfold {

// A Reshape fails on a -1 beside an extent of 0, and on a 0 that has no extent to copy. So on every
// run that succeeds, some dims are not zero, anywhere in the model. This narrows their ranges.
//
// The model must have been inferred, and must keep its outputs from here on.
void LearnNonzeroDims(Model& model);

// A dim that is not zero wherever the node runs: the product of the extents beside a Reshape's -1,
// and otherwise 1.
Dim NonzeroProductOf(const Node& node);

}  // namespace onnxfold
