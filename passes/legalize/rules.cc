#include "passes/rules.h"

namespace onnxfold {

void AddLegalizingRules(RuleSet& /*rules*/) {}

}  // namespace onnxfold
