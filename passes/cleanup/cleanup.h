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

// How often the body of a Loop runs, if that is the same on every run.
std::optional<int64_t> ConstantTrips(const Node& loop);

// An Identity stays in front of a subgraph's result that is an input or an outer value.
const Value* WithoutIdentity(const Value* value);

}  // namespace onnxfold
