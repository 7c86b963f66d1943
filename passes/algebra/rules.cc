#include "passes/algebra/algebra.h"

namespace onnxfold {

void AddAlgebraRules(RuleSet& rules) {
  for (const Rules& group : {CastRules(), NeutralOperandRules(), LogicRules()}) {
    rules.simplifying.insert(rules.simplifying.end(), group.begin(), group.end());
  }
}

}  // namespace onnxfold
