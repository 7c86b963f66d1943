#include "passes/rules.h"

#include "passes/legalize/workarounds.h"

namespace onnxfold {

void AddLegalizingRules(RuleSet& rules) {
  rules.legalizing.insert(rules.legalizing.end(),
                          {IfToWhere(), CopyForwardedInputs(), SplitToSlices(),
                           ReshapingToReshape(), ExpandOperands()});
}

}  // namespace onnxfold
