#include "passes/algebra/algebra.h"

namespace onnxfold {

void AddAlgebraRules(RuleSet& rules) {
  for (const Rules& group : {CastRules(), NeutralOperandRules(), LogicRules(), RangeRules(),
                             ClampRules(), UnaryRules(), ConstantChainRules(), ReductionRules(),
                             LabelEncoderRules(), WeightRules(), ScaleRules(), PaddingRules()}) {
    rules.simplifying.insert(rules.simplifying.end(), group.begin(), group.end());
  }
  for (const Rules& group : {GemmRules(), SiblingRules()}) {
    rules.finishing.insert(rules.finishing.end(), group.begin(), group.end());
  }
}

}  // namespace onnxfold
