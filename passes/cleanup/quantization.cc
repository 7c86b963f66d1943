// Round trips through real numbers that give back the same codes. The operators that compute keep
// their DequantizeLinear and QuantizeLinear, which is how a runtime knows to run them on integers.
#include <algorithm>

#include "onnxfold/ops/op_info.h"
#include "passes/cleanup/cleanup.h"

namespace onnxfold {
namespace {

// Then a code times the scale neither overflows nor rounds far enough to become another code.
bool IsTame(const Value& scale) {
  return scale.type() == DType::kFloat && scale.tensor() != nullptr &&
         std::ranges::all_of(scale.tensor()->ToFloats(),
                             [](float x) { return x > 0x1p-100F && x < 0x1p100F; });
}

bool Undoes(const Node& quantize, const Node& dequantize) {
  const DType codes = dequantize.input(0)->type();
  return IsInteger(codes) && BitsOf(codes) <= 16 && quantize.output()->type() == codes &&
         dequantize.output()->type() == DType::kFloat && quantize.Int("precision", 0) == 0 &&
         quantize.input(1) == dequantize.input(1) && quantize.input(2) == dequantize.input(2) &&
         quantize.Int("axis", 1) == dequantize.Int("axis", 1) &&
         quantize.Int("block_size", 0) == dequantize.Int("block_size", 0) &&
         IsTame(*quantize.input(1));
}

Outcome SkipRoundTrip(const Node& quantize, Patch& patch) {
  const Value* real = quantize.input(0);
  const Node* mover = real->producer;
  if (mover != nullptr && !IsReshaping(mover->op) && mover->op != Op::kTranspose) mover = nullptr;
  const Node* dequantize = (mover ? mover->input(0) : real)->ProducedBy(Op::kDequantizeLinear);
  if (dequantize == nullptr) return NoMatch();
  if (!Undoes(quantize, *dequantize)) return patch.Refuse("the codes may change");
  if (mover == nullptr) return patch.Replace(quantize, dequantize->input(0));
  if (quantize.input(1)->size() != 1) return patch.Refuse("the scales follow an axis that moves");
  if (!real->has_one_use()) return patch.Refuse("the real numbers are needed too");
  Values inputs = mover->inputs;
  inputs[0] = dequantize->input(0);
  return patch.Replace(quantize, patch.Clone(*mover, inputs));
}

}  // namespace

Rule RemoveRequantization() {
  return {"remove-requantization",
          "Dequantizing and quantizing again with the same parameters goes, around a reshape too",
          {Op::kQuantizeLinear},
          SkipRoundTrip};
}

}  // namespace onnxfold
