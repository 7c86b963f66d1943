// Exporters flatten batch and heads into one axis for torch.bmm, but MatMul takes any number.
#include <algorithm>
#include <numeric>

#include "onnxfold/rewrite/match.h"
#include "ops/operands.h"
#include "passes/shapes/shapes.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

// Enough for the whole of an attention.
constexpr int kDeepestLook = 8;

bool IsStack(const Value* value) { return value->has_rank() && value->rank() >= 3; }

Shape BatchOf(const Value* stack) { return {stack->shape().begin(), stack->shape().end() - 2}; }

std::vector<int> SwapOfLastTwo(int rank) {
  std::vector<int> permutation(rank);
  std::iota(permutation.begin(), permutation.end(), 0);
  std::swap(permutation[rank - 2], permutation[rank - 1]);
  return permutation;
}

// Whether the node computes each matrix of its result from the matrices in the same place alone.
bool WorksOnEachMatrix(const Node& node) {
  const Value* result = node.output();
  const auto is_alike = [&](const Value* operand) {
    return IsStack(operand) && BatchOf(operand) == BatchOf(result);
  };
  switch (node.op) {
    case Op::kMatMul:
      return std::ranges::all_of(node.inputs, is_alike);
    case Op::kTranspose:
      return PermutationOf(node) == SwapOfLastTwo(result->rank());
    case Op::kSoftmax:
      return ReducedAxes(node) == std::vector{result->rank() - 1};
    default:
      const OpInfo* info = InfoOf(node);
      return info != nullptr && info->is_elementwise &&
             std::ranges::all_of(node.inputs, [&](const Value* operand) {
               return operand == nullptr || operand->rank() <= 2 || is_alike(operand);
             });
  }
}

class Regrouping {
 public:
  Regrouping(Patch& patch, Shape batch) : patch_(patch), batch_(std::move(batch)) {}

  int nodes_freed() const { return nodes_freed_; }

  // The same matrices under the new batch dims. Null if no constant target gives them.
  const Value* Of(const Value* stack, int depth) {
    const bool dies = stack->has_one_use() && stack->graph == &patch_.graph();
    const Node* node = stack->producer;
    if (dies && node != nullptr && depth < kDeepestLook && WorksOnEachMatrix(*node)) {
      ++nodes_freed_;
      return Redo(*node, depth);
    }
    const Node* reshaping = ReshapingOf(stack);
    if (dies && reshaping != nullptr) ++nodes_freed_;
    Shape shape = batch_;
    shape.insert(shape.end(), {stack->dim(-2), stack->dim(-1)});
    return ReshapeTo(patch_, reshaping != nullptr ? reshaping->input(0) : stack, shape);
  }

 private:
  const Value* Redo(const Node& node, int depth) {
    Values inputs = node.inputs;
    for (const Value*& input : inputs) {
      if (input == nullptr || !IsStack(input)) continue;
      input = Of(input, depth + 1);
      if (input == nullptr) return nullptr;
    }
    const int rank = static_cast<int>(batch_.size()) + 2;
    if (node.op == Op::kTranspose) return patch_.Transpose(inputs[0], SwapOfLastTwo(rank));
    if (node.op == Op::kSoftmax) return patch_.Clone(node, inputs, {{"axis", rank - 1}}).output();
    return patch_.Clone(node, inputs).output();
  }

  Patch& patch_;
  Shape batch_;
  int nodes_freed_ = 0;
};

Outcome RegroupBatch(const Node& reshaping, Patch& patch) {
  const Value* product = reshaping.input(0);
  const Value* result = reshaping.output();
  if (product->ProducedBy(Op::kMatMul) == nullptr || !IsStack(product) || !IsStack(result) ||
      product->dim(-1) != result->dim(-1) || product->dim(-2) != result->dim(-2) ||
      Product(BatchOf(product)) != Product(BatchOf(result))) {
    return NoMatch();
  }
  Regrouping regrouping(patch, BatchOf(result));
  const Value* regrouped = regrouping.Of(product, 0);
  if (regrouped == nullptr || std::ssize(patch.nodes()) > regrouping.nodes_freed()) {
    return patch.Refuse("the operands would need as many reshapes");
  }
  return patch.Replace(reshaping, regrouped);
}

}  // namespace

Rule CancelReshapesAroundBatch() {
  return {"reshapes-around-batch",
          "Reshapes that only regroup the batch dims around a MatMul or an attention go",
          ReshapingOps(), RegroupBatch};
}

}  // namespace onnxfold
