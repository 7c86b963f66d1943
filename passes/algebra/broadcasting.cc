#include "passes/algebra/broadcasting.h"

#include <algorithm>

#include "onnxfold/rewrite/match.h"

namespace onnxfold {

bool BroadcastsInto(const Value* operand, const Value* x) {
  if (operand == x) return true;
  if (!operand->has_rank()) return false;
  if (operand->rank() == 0) return true;
  if (!x->has_rank() || operand->rank() > x->rank()) return false;
  return std::equal(operand->shape().rbegin(), operand->shape().rend(), x->shape().rbegin(),
                    [](Dim from, Dim to) {
                      // An extent that is not 1 cannot be widened.
                      return from == 1 || from == to || !to.range().Contains(1);
                    });
}

Outcome ReplaceByOperand(const Node& node, const Value* operand, Patch& patch) {
  const auto fits = [&](const Value* other) {
    return other == nullptr || BroadcastsInto(other, operand);
  };
  if (!HaveSameShape(operand, node.output()) && !std::ranges::all_of(node.inputs, fits)) {
    return patch.Refuse("another operand may widen the shape");
  }
  return patch.Replace(node, operand);
}

}  // namespace onnxfold
