#include "passes/shapes/shapes.h"

namespace onnxfold {

void AddShapeRules(RuleSet& rules) {
  rules.simplifying.insert(
      rules.simplifying.end(),
      {RemoveNoopReshape(), MergeReshapes(), MakeShapeOperandsConstant(), ShareShapeArithmetic()});
}

}  // namespace onnxfold
