// GatherND with fewer than two coordinates in a row.
#include <numeric>

#include "onnxfold/rewrite/match.h"
#include "passes/layout/layout.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

// With no coordinates, each row of indices selects all of its batch.
Outcome ToExpand(const Node& gather, Patch& patch) {
  const Value* data = gather.input(0);
  const Value* indices = gather.input(1);
  const int batch_dims = static_cast<int>(gather.Int("batch_dims", 0));
  const int rows_rank = indices->rank() - 1;
  if (batch_dims > 0) {
    std::vector<int> axes(rows_rank - batch_dims);
    std::iota(axes.begin(), axes.end(), batch_dims);
    data = patch.Unsqueeze(data, axes);
  }
  Ints target(gather.output()->rank(), 1);
  for (int axis = batch_dims; axis < rows_rank; ++axis) {
    if (!indices->dim(axis).is_constant()) {
      return patch.Refuse("an Expand would need more nodes, to count the rows of indices");
    }
    target[axis] = indices->dim(axis).constant();
  }
  return patch.Replace(gather, patch.Add(Op::kExpand, {data, patch.IntList(target)}));
}

// Null if dropping the last axis would take one more node.
const Value* WithoutLastAxis(const Value* indices, Patch& patch) {
  const Shape rows(indices->shape().begin(), indices->shape().end() - 1);
  if (const Tensor* tensor = indices->tensor()) {
    return patch.Constant(tensor->Reshaped(*ConstantDims(rows)));
  }
  const Node* reshape = indices->producer;
  if (reshape == nullptr || !IsReshaping(reshape->op)) return nullptr;
  const Value* source = reshape->input(0);
  if (source->facts.shape == rows) return source;
  if (!indices->has_one_use()) return nullptr;
  return ReshapeTo(patch, source, rows, NonzeroProductOf(*reshape));
}

Outcome Simplify(const Node& gather, Patch& patch) {
  if (!gather.output()->has_rank()) return NoMatch();
  const Dim depth = gather.input(1)->dim(-1);
  if (depth == 0) return ToExpand(gather, patch);
  if (depth != 1 || gather.Int("batch_dims", 0) != 0) return NoMatch();
  const Value* indices = WithoutLastAxis(gather.input(1), patch);
  if (indices == nullptr) return patch.Refuse("a Gather would need a Squeeze of the indices");
  return patch.Replace(gather, patch.Gather(gather.input(0), indices));
}

}  // namespace

Rule SimplifyGatherND() {
  return {"simplify-gathernd",
          "A GatherND by one coordinate becomes a Gather, and by none an Expand",
          {Op::kGatherND},
          Simplify};
}

}  // namespace onnxfold
