#include "passes/algebra/uniform.h"

#include "ops/value_range.h"

namespace onnxfold {
namespace {

constexpr int kMostSteps = 6;

std::optional<bool> IsLess(Bounds a, Bounds b) {
  if (a.hi < b.lo) return true;
  if (a.lo >= b.hi) return false;
  return std::nullopt;
}

std::optional<bool> Negated(std::optional<bool> truth) {
  return truth ? std::optional(!*truth) : std::nullopt;
}

std::optional<bool> CompareRanges(const Node& node) {
  if (!IsInteger(node.input(0)->type())) return std::nullopt;
  const Bounds a = ValueRange(*node.input(0));
  const Bounds b = ValueRange(*node.input(1));
  switch (node.op) {
    case Op::kLess:
      return IsLess(a, b);
    case Op::kGreater:
      return IsLess(b, a);
    case Op::kLessOrEqual:
      return Negated(IsLess(b, a));
    case Op::kGreaterOrEqual:
      return Negated(IsLess(a, b));
    default:
      return a.hi < b.lo || b.hi < a.lo ? std::optional(false) : std::nullopt;
  }
}

std::optional<bool> Truth(const Value* value, int steps) {
  if (const std::optional<double> splat = SplatOf(value)) return *splat != 0;
  const Node* node = value->producer;
  if (node == nullptr || steps == 0) return std::nullopt;
  const auto operand = [&](int i) { return Truth(node->input(i), steps - 1); };
  switch (node->op) {
    case Op::kNot:
      return Negated(operand(0));
    case Op::kAnd:
    case Op::kOr: {
      const bool absorbing = node->op == Op::kOr;
      const std::optional<bool> a = operand(0);
      const std::optional<bool> b = operand(1);
      if (a == absorbing || b == absorbing) return absorbing;
      return a == b ? a : std::nullopt;
    }
    case Op::kXor:
    case Op::kEqual: {
      if (node->input(0)->type() != DType::kBool) return CompareRanges(*node);
      const std::optional<bool> a = operand(0);
      const std::optional<bool> b = a ? operand(1) : std::nullopt;
      return b ? std::optional((a == b) == (node->op == Op::kEqual)) : std::nullopt;
    }
    case Op::kLess:
    case Op::kLessOrEqual:
    case Op::kGreater:
    case Op::kGreaterOrEqual:
      return CompareRanges(*node);
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<double> UniformValue(const Value* value) {
  if (value == nullptr || !IsNumeric(value->type())) return std::nullopt;
  const Node* cast = value->ProducedBy(Op::kCast);
  const Value* source = cast != nullptr ? cast->input(0) : value;
  if (source->type() != DType::kBool) return SplatOf(value);
  const std::optional<bool> truth = Truth(source, kMostSteps);
  return truth ? std::optional(*truth ? 1.0 : 0.0) : std::nullopt;
}

}  // namespace onnxfold
