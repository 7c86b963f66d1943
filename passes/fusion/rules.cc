#include "passes/rules.h"

namespace onnxfold {

void AddFusionRules(RuleSet& /*rules*/) {}

}  // namespace onnxfold
