#include "passes/shapes/shapes.h"

namespace onnxfold {

void AddShapeRules(RuleSet& rules) {
  rules.simplifying.insert(
      rules.simplifying.end(),
      {RemoveNoopReshape(), MergeReshapes(), MakeShapeOperandsConstant(), ShareShapeArithmetic(),
       SimplifyExpand(), RefillSplat(), DropBroadcast(), SinkBroadcast(), GatherByRange(),
       IndexIntoRange(), AbsorbReshapeInReduce(), CancelReshapesAroundMatMul(),
       CancelReshapesAroundBatch()});
  // These take Squeezes and Unsqueezes away from where the rules for masks and slices expect them.
  rules.finishing.insert(
      rules.finishing.end(),
      {HoistReshapeOverGather(), CancelReshapesAroundElementwise(), ConcatBeforeReshaping()});
}

}  // namespace onnxfold
