#pragma once

#include <optional>
#include <vector>

#include "onnxfold/ir/graph.h"

namespace onnxfold {

// An Add, Sub, Mul or Div of a computed value and a constant, other than constant / x.
struct ConstantStep {
  const Node* node;
  const Value* x;
  const Value* constant;

  bool is_scaling() const { return node->op == Op::kMul || node->op == Op::kDiv; }
  // x - constant or x / constant.
  bool inverts_constant() const {
    return (node->op == Op::kSub || node->op == Op::kDiv) && node->input(0) == x;
  }
  // constant - x.
  bool negates_x() const { return node->op == Op::kSub && node->input(1) == x; }
  // The factors, or the addends: the constant with its inversion applied.
  std::vector<double> Operands() const;
};

// `node` may be null.
std::optional<ConstantStep> ConstantStepOf(const Node* node);

// A float multiplied by one number, which leaves its shape as it is.
struct Scaled {
  const Value* x;
  double factor;
};
std::optional<Scaled> ScalingOf(const Value* value);

}  // namespace onnxfold
