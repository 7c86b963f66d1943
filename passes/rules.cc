#include "passes/rules.h"

namespace onnxfold {

RuleSet AllRules(NodeEvaluator evaluator) {
  RuleSet rules;
  AddCleanupRules(rules, std::move(evaluator));
  AddShapeRules(rules);
  AddMaskRules(rules);
  AddLayoutRules(rules);
  AddAlgebraRules(rules);
  AddFusionRules(rules);
  AddLegalizingRules(rules);
  return rules;
}

}  // namespace onnxfold
