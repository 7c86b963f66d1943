#include "passes/fusion/fusion.h"

namespace onnxfold {

void AddFusionRules(RuleSet& rules) {
  for (const Rules& group : {ActivationRules(), NormalizationRules()}) {
    rules.simplifying.insert(rules.simplifying.end(), group.begin(), group.end());
  }
  for (const Rules& group :
       {Rules{FuseRotaryEmbedding(), FuseAttention(), ShareHeadSplit()}, AttentionOperandRules()}) {
    rules.finishing.insert(rules.finishing.end(), group.begin(), group.end());
  }
}

}  // namespace onnxfold
