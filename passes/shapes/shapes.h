#pragma once

#include "passes/rules.h"

namespace onnxfold {

Rule RemoveNoopReshape();
Rule MergeReshapes();
Rule MakeShapeOperandsConstant();
Rule ShareShapeArithmetic();

}  // namespace onnxfold
