#include "passes/rules.h"

#include "passes/strided_slice/strided_slice.h"

namespace onnxfold {

RuleSet AllRules(NodeEvaluator evaluator) {
  RuleSet rules;
  AddCleanupRules(rules, std::move(evaluator));
  rules.simplifying.push_back(LowerStridedSlice());
  AddShapeRules(rules);
  AddMaskRules(rules);
  AddLayoutRules(rules);
  AddAlgebraRules(rules);
  AddFusionRules(rules);
  AddStaticRules(rules);
  AddLegalizingRules(rules);
  return rules;
}

}  // namespace onnxfold
