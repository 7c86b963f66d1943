#include "passes/algebra/reassociation.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "onnxfold/rewrite/match.h"

namespace onnxfold {
namespace {

bool IsStepFunction(const Node& node) {
  switch (node.op) {
    case Op::kCeil:
    case Op::kFloor:
    case Op::kMod:
    case Op::kRound:
    case Op::kSign:
      return true;
    default:
      return node.output() != nullptr && !IsFloat(node.output()->type());
  }
}

}  // namespace

bool MayFeedStepFunction(const Value* value) {
  if (!value->facts.is_data_dependent) return true;  // Arithmetic on a shape ends in an integer.
  constexpr int kUsesToVisit = 24;
  int budget = kUsesToVisit;
  std::vector<const Value*> reached = {value};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const auto& [user, index] : reached[next]->uses) {
      if (--budget < 0) return false;
      const OpInfo* info = InfoOf(*user);
      if (info == nullptr) continue;
      if (info->is_elementwise && IsStepFunction(*user)) return true;
      if (info->is_elementwise || Contains(info->moved_inputs, index)) {
        if (user->output() != nullptr) reached.push_back(user->output());
      }
    }
  }
  return false;
}

bool AddsHarmlessly(double first, double second) {
  return (second == 0 || std::abs(first) <= 0x1p16 * std::abs(second)) &&
         std::abs(first) <= 0x1p8 * std::max(1.0, std::abs(first + second)) &&
         std::abs(first + second) < 0x1p100;
}

bool MayEndRuntimeFusion(const Value* x) {
  const auto normalized = m::Maybe(Op::kCast, m::Op(Op::kDiv, m::Any(), m::Op(Op::kSqrt)));
  const auto gate = m::Op(Op::kAdd, m::AnyOf(m::Op(Op::kErf), m::Op(Op::kTanh)), m::Constant());
  return m::Match(x, m::AnyOf(normalized, m::Op(Op::kMul, normalized, m::Constant()),
                              m::Op(Op::kMul, gate, m::Any())));
}

}  // namespace onnxfold
