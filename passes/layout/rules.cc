#include "passes/rules.h"

namespace onnxfold {

void AddLayoutRules(RuleSet& /*rules*/) {}

}  // namespace onnxfold
