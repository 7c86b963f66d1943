// Not and Where.
#include "passes/algebra/algebra.h"
#include "passes/algebra/broadcasting.h"
#include "passes/algebra/uniform.h"

namespace onnxfold {
namespace {

std::optional<Op> OppositeComparison(Op op) {
  switch (op) {
    case Op::kLess:
      return Op::kGreaterOrEqual;
    case Op::kLessOrEqual:
      return Op::kGreater;
    case Op::kGreater:
      return Op::kLessOrEqual;
    case Op::kGreaterOrEqual:
      return Op::kLess;
    default:
      return std::nullopt;
  }
}

Outcome AbsorbNot(const Node& node, Patch& patch) {
  const Node* inner = node.input(0)->producer;
  if (inner == nullptr) return NoMatch();
  if (inner->op == Op::kNot) return patch.Replace(node, inner->input(0));
  const std::optional<Op> opposite = OppositeComparison(inner->op);
  if (!opposite || !node.input(0)->has_one_use()) return NoMatch();
  if (!IsInteger(inner->input(0)->type())) {
    return patch.Refuse("a NaN fails both a comparison and its opposite");
  }
  return patch.Replace(node, patch.Add(*opposite, inner->inputs));
}

Outcome RemoveDecidedWhere(const Node& where, Patch& patch) {
  if (where.input(1) == where.input(2)) return ReplaceByOperand(where, where.input(1), patch);
  const std::optional<double> condition = UniformValue(where.input(0));
  if (!condition) return NoMatch();
  return ReplaceByOperand(where, where.input(*condition != 0 ? 1 : 2), patch);
}

Outcome SwapWhere(const Node& where, Patch& patch) {
  const Node* negation = where.input(0)->ProducedBy(Op::kNot);
  if (negation == nullptr) return NoMatch();
  return patch.Replace(where,
                       patch.Clone(where, {negation->input(0), where.input(2), where.input(1)}));
}

}  // namespace

Rules LogicRules() {
  return {
      {"absorb-not",
       "Not of Not goes, and Not of a comparison of integers becomes the opposite comparison",
       {Op::kNot},
       AbsorbNot},
      {"remove-decided-where",
       "A Where with a constant condition or with equal branches becomes that branch",
       {Op::kWhere},
       RemoveDecidedWhere},
      {"swap-where", "Where(Not(c), a, b) becomes Where(c, b, a)", {Op::kWhere}, SwapWhere},
  };
}

}  // namespace onnxfold
