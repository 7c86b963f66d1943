#include "passes/cleanup/cleanup.h"

namespace onnxfold {

void AddCleanupRules(RuleSet& rules, NodeEvaluator evaluator) {
  rules.simplifying.insert(
      rules.simplifying.end(),
      {FoldConstants(std::move(evaluator)), RemoveIdentity(), MergeDuplicates(), InlineDecidedIf(),
       SimplifyIf(), UnrollLoop(), DropUnusedLoopOutputs(), SequenceToScanOutput(),
       ResolveSequences(), ResolveOptionals(), RemoveDropout(), CastLikeToCast(),
       DropRecurrentDefaults(), RemoveRequantization()});
  // Twins that are read at different outputs have to merge first.
  rules.finishing.push_back(DropUnusedOutputs());
}

}  // namespace onnxfold
