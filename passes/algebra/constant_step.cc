#include "passes/algebra/constant_step.h"

#include <cmath>

#include "passes/algebra/broadcasting.h"

namespace onnxfold {

std::vector<double> ConstantStep::Operands() const {
  std::vector<double> operands = constant->tensor()->ToDoubles();
  if (inverts_constant()) {
    for (double& operand : operands) operand = is_scaling() ? 1 / operand : -operand;
  }
  return operands;
}

std::optional<ConstantStep> ConstantStepOf(const Node* node) {
  if (node == nullptr || (node->op != Op::kAdd && node->op != Op::kSub && node->op != Op::kMul &&
                          node->op != Op::kDiv)) {
    return std::nullopt;
  }
  const Value* a = node->input(0);
  const Value* b = node->input(1);
  if (a->is_constant() == b->is_constant()) return std::nullopt;
  if (b->is_constant()) return ConstantStep{node, a, b};
  if (node->op == Op::kDiv) return std::nullopt;
  return ConstantStep{node, b, a};
}

std::optional<Scaled> ScalingOf(const Value* value) {
  const std::optional<ConstantStep> step = ConstantStepOf(value->producer);
  if (!step || !step->is_scaling() || !IsFloat(value->type()) ||
      step->constant->tensor()->size() != 1 || !BroadcastsInto(step->constant, step->x)) {
    return std::nullopt;
  }
  const double factor = step->Operands()[0];
  return std::isnormal(factor) ? std::optional(Scaled{step->x, factor}) : std::nullopt;
}

}  // namespace onnxfold
