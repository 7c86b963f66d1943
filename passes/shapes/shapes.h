#pragma once

#include "passes/rules.h"

namespace onnxfold {

Rule RemoveNoopReshape();
Rule MergeReshapes();
Rule MakeShapeOperandsConstant();
Rule ShareShapeArithmetic();

Rule SimplifyExpand();
Rule RefillSplat();
Rule DropBroadcast();
Rule SinkBroadcast();

Rule GatherByRange();
Rule IndexIntoRange();

Rule AbsorbReshapeInReduce();
Rule CancelReshapesAroundMatMul();
Rule CancelReshapesAroundBatch();
Rule HoistReshapeOverGather();
Rule CancelReshapesAroundElementwise();
Rule ConcatBeforeReshaping();
Rule ConcatBeforeUnsqueeze();

}  // namespace onnxfold
