// Operators that give back one of their operands.
#include <algorithm>

#include "passes/algebra/algebra.h"
#include "passes/algebra/broadcasting.h"
#include "passes/algebra/uniform.h"

namespace onnxfold {
namespace {

double NeutralElement(Op op) {
  return op == Op::kMul || op == Op::kDiv || op == Op::kPow || op == Op::kAnd ? 1 : 0;
}

Outcome RemoveNeutralOperand(const Node& node, Patch& patch) {
  const Value* x = nullptr;
  if (!m::Match(node, m::Op(node.op, m::Any(&x), m::Uniform(NeutralElement(node.op))))) {
    return NoMatch();
  }
  return ReplaceByOperand(node, x, patch);
}

// Not for floats, where NaN and infinity survive a product with zero.
Outcome KeepAbsorbingOperand(const Node& node, Patch& patch) {
  const Value* absorbing = nullptr;
  const auto element = m::Uniform(node.op == Op::kOr ? 1 : 0);
  if (IsFloat(node.output()->type()) ||
      !m::Match(node, m::Op(node.op, m::Any(), m::Capture(&absorbing, element)))) {
    return NoMatch();
  }
  return ReplaceByOperand(node, absorbing, patch);
}

Outcome RemoveLoneOperand(const Node& node, Patch& patch) {
  const bool is_lone = node.op == Op::kSum || node.op == Op::kMean
                           ? node.input_count() == 1
                           : std::ranges::count(node.inputs, node.input(0)) == node.input_count();
  return is_lone ? patch.Replace(node, node.input(0)) : NoMatch();
}

}  // namespace

Rules NeutralOperandRules() {
  return {
      {"remove-neutral-operand",
       "x + 0, x - 0, x * 1, x / 1, x to the power of 1, x and true, and x or false become x",
       {Op::kAdd, Op::kSub, Op::kMul, Op::kDiv, Op::kPow, Op::kAnd, Op::kOr, Op::kXor},
       RemoveNeutralOperand},
      {"keep-absorbing-operand",
       "x and false, x or true, and an integer times 0 become that constant",
       {Op::kAnd, Op::kOr, Op::kMul},
       KeepAbsorbingOperand},
      {"remove-lone-operand",
       "A Min, Max, And or Or of one value with itself goes, as does a Sum or Mean of one input",
       {Op::kMin, Op::kMax, Op::kAnd, Op::kOr, Op::kSum, Op::kMean},
       RemoveLoneOperand},
  };
}

}  // namespace onnxfold
