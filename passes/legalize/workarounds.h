// Rules for operators that a target has, and handles badly.
#pragma once

#include "onnxfold/rewrite/rule.h"

namespace onnxfold {

// branches.cc
Rule IfToWhere();
// workarounds.cc
Rule CopyForwardedInputs();
Rule SplitToSlices();
Rule ReshapingToReshape();
Rule ExpandOperands();

}  // namespace onnxfold
