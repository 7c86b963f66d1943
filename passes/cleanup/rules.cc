#include "passes/cleanup/cleanup.h"

namespace onnxfold {

void AddCleanupRules(RuleSet& rules, NodeEvaluator evaluator) {
  rules.simplifying.insert(rules.simplifying.end(),
                           {FoldConstants(std::move(evaluator)), RemoveIdentity(),
                            MergeDuplicates(), InlineDecidedIf()});
}

}  // namespace onnxfold
