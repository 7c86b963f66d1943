#include "passes/rules.h"

namespace onnxfold {

void AddMaskRules(RuleSet& /*rules*/) {}

}  // namespace onnxfold
