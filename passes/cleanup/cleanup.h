#pragma once

#include "passes/rules.h"

namespace onnxfold {

Rule FoldConstants(NodeEvaluator evaluator);
Rule MergeDuplicates();
Rule RemoveIdentity();

Rule InlineDecidedIf();
Rule SimplifyIf();
Rule UnrollLoop();
Rule DropUnusedLoopOutputs();
Rule SequenceToScanOutput();
Rule ResolveSequences();
Rule ResolveOptionals();

Rule RemoveDropout();
Rule CastLikeToCast();
Rule DropUnusedOutputs();
Rule DropRecurrentDefaults();
Rule RemoveRequantization();

// An Identity stays in front of a subgraph's result that is an input or an outer value.
const Value* WithoutIdentity(const Value* value);

}  // namespace onnxfold
