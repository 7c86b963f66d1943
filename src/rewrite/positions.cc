#include "rewrite/positions.h"

#include <numeric>

namespace onnxfold {

const Value* Folded(Builder& builder, const Value* x) {
  return x->tensor() != nullptr && !x->is_constant() ? builder.Constant(*x->tensor()) : x;
}

const Value* ExtentAlong(Builder& builder, const Value* x, int axis) {
  return Folded(builder, builder.Gather(builder.Add(Op::kShape, {x}), builder.Int(axis)));
}

const Value* Stacked(Builder& builder, const Values& scalars) {
  Values pieces;
  for (const Value* scalar : scalars) {
    pieces.push_back(Folded(builder, builder.Unsqueeze(scalar, {0})));
  }
  return Folded(builder, builder.Concat(pieces, 0));
}

const Value* PositionsBelow(Builder& builder, const Value* count) {
  constexpr int64_t kLongestConstant = 1 << 15;
  const std::optional<Ints> known = count->ints();
  if (known && (known->front() <= kLongestConstant || builder.opset() < 11)) {
    Ints positions(known->front());
    std::iota(positions.begin(), positions.end(), 0);
    return builder.IntList(positions);
  }
  if (builder.opset() >= 11)
    return builder.Add(Op::kRange, {builder.Int(0), count, builder.Int(1)});
  const Value* ones = builder.Add(Op::kConstantOfShape, {builder.Unsqueeze(count, {0})},
                                  {{"value", Tensor::FromInts(DType::kBool, {1}, {{1}})}});
  return builder.Squeeze(builder.Add(Op::kNonZero, {ones}), {0});
}

}  // namespace onnxfold
