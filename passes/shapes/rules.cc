#include "passes/rules.h"

namespace onnxfold {

void AddShapeRules(RuleSet& /*rules*/) {}

}  // namespace onnxfold
