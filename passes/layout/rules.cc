#include <algorithm>

#include "onnxfold/ops/op_info.h"
#include "passes/layout/layout.h"
#include "passes/shapes/shapes.h"

namespace onnxfold {
namespace {

// Whether the value is the result of a NonZero, or a part of it, in some layout.
bool HoldsMaskIndices(const Value* value) {
  constexpr int kLongestChain = 10;
  if (value == nullptr || value->type() != DType::kInt64) return false;
  for (int i = 0; i < kLongestChain && value->producer != nullptr; ++i) {
    const Node& node = *value->producer;
    if (node.op == Op::kNonZero) return true;
    const OpInfo* info = InfoOf(node);
    if (info == nullptr || !Contains(info->moved_inputs, 0) ||
        (node.op == Op::kGather && node.input(1)->tensor() == nullptr)) {
      return false;
    }
    value = node.input(0);
  }
  return false;
}

// The rules for shapes and for masks have their own forms for these, which must not be disturbed.
Rule OnlyOnData(Rule rule) {
  rule.apply = [apply = std::move(rule.apply)](const Node& root, Patch& patch) {
    if (root.output() == nullptr || root.output()->facts.contents ||
        root.input(0)->facts.contents || std::ranges::any_of(root.inputs, HoldsMaskIndices)) {
      return NoMatch();
    }
    return apply(root, patch);
  };
  return rule;
}

}  // namespace

void AddLayoutRules(RuleSet& rules) {
  rules.simplifying.insert(rules.simplifying.end(),
                           {RemoveNoopLayout(), DropEmptyConcatInputs(), MergeConcats()});
  for (const auto make :
       {MergeSlices, MergePads, SliceThroughPad, SliceThroughConcat, GatherToSqueeze, GatherToSlice,
        SqueezedPieceToGather, SplitToSlice, MergeIntoSplit, KeepAxis, SimplifyGatherND,
        ScatterNDToConcat, JoinConstants, RejoinPieces, MergeLanes, MergeTransposes,
        SinkTranspose}) {
    rules.simplifying.push_back(OnlyOnData(make()));
  }
  for (const auto make : {GatherToDynamicSlice, TransposeToReshape, ApplyAfterConcat,
                          ApplyBeforeSplit, RearrangeOnce, ConcatBeforeUnsqueeze, SiblingsToSplit,
                          SplitBeforeReshape, ReshapeBeforeSplit, TransposeBeforeSplit}) {
    rules.finishing.push_back(OnlyOnData(make()));
  }
}

}  // namespace onnxfold
