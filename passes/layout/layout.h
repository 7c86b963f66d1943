#pragma once

#include "passes/rules.h"

namespace onnxfold {

Rule RemoveNoopLayout();

Rule GatherToSlice();
Rule GatherToDynamicSlice();
Rule GatherToSqueeze();
Rule SqueezedPieceToGather();
Rule KeepAxis();
Rule SimplifyGatherND();
Rule ScatterNDToConcat();

Rule MergeSlices();
Rule MergePads();
Rule SliceThroughPad();
Rule SliceThroughConcat();

Rule DropEmptyConcatInputs();
Rule MergeConcats();
Rule JoinConstants();
Rule RejoinPieces();

Rule SiblingsToSplit();
Rule MergeIntoSplit();
Rule SplitToSlice();
Rule SplitBeforeReshape();

Rule ApplyAfterConcat();
Rule ApplyBeforeSplit();
Rule ReshapeBeforeSplit();
Rule TransposeBeforeSplit();
Rule MergeLanes();
Rule RearrangeOnce();

Rule MergeTransposes();
Rule TransposeToReshape();
Rule SinkTranspose();

}  // namespace onnxfold
