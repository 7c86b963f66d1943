#include "passes/rules.h"

namespace onnxfold {

void AddAlgebraRules(RuleSet& /*rules*/) {}

}  // namespace onnxfold
