// Conversions between real numbers and their codes, and elementwise work on codes.
#include "ops/families.h"
#include "ops/linking.h"

namespace onnxfold {
namespace {

// There is a scale for the whole tensor, for each position on one axis, or for each block.
Axes QuantizedAxes(Signature& s) {
  const Value& scale = s.in(1);
  if (!scale.has_rank() || s.node.Int("block_size", 0) != 0) return Unlinked(s.in(0).shape());
  if (scale.size() == 1) return s.PassExcept(0);
  const int64_t axis = s.node.Int("axis", 1);
  if (axis < -s.in(0).rank() || axis >= s.in(0).rank()) return Unlinked(s.in(0).shape());
  const int scaled = s.in(0).Axis(axis);
  Axes axes = s.PassExcept(0, {{scaled}});
  axes[scaled] = PassBeside(s, {{0, scaled}}, {{1, -1}, {2, -1}});
  return axes;
}

void DescribeQuantize(Signature& s) {
  s.SetOutput(0, s.has(2) ? s.type(2) : TypeAttribute(s.node, "output_dtype", DType::kUint8),
              QuantizedAxes(s));
}

void DescribeDequantize(Signature& s) {
  s.SetOutput(0, TypeAttribute(s.node, "output_dtype", s.type(1)), QuantizedAxes(s));
}

// The range that it measures always includes zero.
void DescribeDynamicQuantize(Signature& s) {
  std::optional<Axes> axes;
  if (s.in(0).has_rank()) {
    axes.emplace();
    for (int i = 0; i < s.in(0).rank(); ++i) axes->push_back(s.Combine({{0, i}}, Neutral::kZero));
  }
  s.SetOutput(0, DType::kUint8, axes);
  s.SetOutput(1, DType::kFloat, Axes{});
  s.SetOutput(2, DType::kUint8, Axes{});
}

void DescribeQLinearUnary(Signature& s) { s.SetOutput(0, s.type(0), s.PassExcept(0)); }

void DescribeQLinearBinary(Signature& s) { s.SetOutput(0, s.type(0), s.BroadcastInputs({{0, 3}})); }

// The output's scale and zero point come first, and then each piece with its own.
void DescribeQLinearConcat(Signature& s) {
  const int axis = s.in(2).Axis(s.node.Int("axis", 0));
  Shape shape = s.in(2).shape();
  for (int i = 5; i < s.node.input_count(); i += 3) shape[axis] = shape[axis] + s.in(i).dim(axis);
  s.SetOutput(0, s.type(1), Unlinked(shape));
}

}  // namespace

std::vector<OpInfo> QuantizationOps() {
  return {
      {"QuantizeLinear", DescribeQuantize},
      {"DequantizeLinear", DescribeDequantize},
      {"DynamicQuantizeLinear", DescribeDynamicQuantize},
      Microsoft("QuantizeLinear", DescribeQuantize),
      Microsoft("DequantizeLinear", DescribeDequantize),
      Microsoft("QLinearAdd", DescribeQLinearBinary),
      Microsoft("QLinearMul", DescribeQLinearBinary),
      Microsoft("QLinearSigmoid", DescribeQLinearUnary),
      Microsoft("QLinearLeakyRelu", DescribeQLinearUnary),
      Microsoft("QLinearSoftmax", DescribeSameShape),
      Microsoft("QLinearConcat", DescribeQLinearConcat),
  };
}

}  // namespace onnxfold
