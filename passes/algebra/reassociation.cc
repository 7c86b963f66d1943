#include "passes/algebra/reassociation.h"

#include <algorithm>
#include <cmath>

#include "onnxfold/rewrite/match.h"

namespace onnxfold {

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
