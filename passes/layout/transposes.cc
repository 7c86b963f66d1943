// Transposes that move nothing, alone or in pairs.
#include <algorithm>

#include "ops/operands.h"
#include "passes/layout/layout.h"
#include "passes/layout/permutation.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

Outcome Merge(const Node& second, Patch& patch) {
  const Node* first = second.input(0)->ProducedBy(Op::kTranspose);
  if (first == nullptr) return NoMatch();
  const Permutation both = Permuted(PermutationOf(*first), PermutationOf(second));
  // The second may be free as it is, since runtimes fuse some into a MatMul.
  if (!IsIdentity(both) && !first->output()->has_one_use()) {
    return patch.Refuse("the first Transpose is needed anyway");
  }
  return patch.Replace(second, patch.Transpose(first->input(0), both));
}

Outcome ToReshape(const Node& transpose, Patch& patch) {
  const Value* data = transpose.input(0);
  if (!data->has_rank()) return NoMatch();
  Permutation moved = PermutationOf(transpose);
  std::erase_if(moved, [&](int axis) { return data->dim(axis) == 1; });
  if (!IsIdentity(moved)) return NoMatch();
  const Value* reshaped = ReshapeTo(patch, data, transpose.output()->shape());
  if (reshaped == nullptr) return patch.Refuse("a Reshape would need a computed target");
  return patch.Replace(transpose, reshaped);
}

}  // namespace

Rule MergeTransposes() {
  return {"merge-transposes",
          "A Transpose of a Transpose becomes one, or none",
          {Op::kTranspose},
          Merge};
}

Rule TransposeToReshape() {
  return {"transpose-to-reshape",
          "A Transpose that only moves axes of extent 1 becomes a Reshape, which copies nothing",
          {Op::kTranspose},
          ToReshape};
}

}  // namespace onnxfold
