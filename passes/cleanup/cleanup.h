#pragma once

#include "passes/rules.h"

namespace onnxfold {

Rule FoldConstants(NodeEvaluator evaluator);
Rule MergeDuplicates();
Rule RemoveIdentity();
Rule InlineDecidedIf();

}  // namespace onnxfold
