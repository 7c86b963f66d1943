#include "io/spelling.h"

#include <algorithm>
#include <array>
#include <span>

namespace onnxfold {
namespace {

enum class Form : uint8_t { kInts, kInt, kFloat };

struct MovedOperand {
  const char* attribute;  // Of input 1, 2 and so on.
  Form form = Form::kInts;
};

// Empty if the operands are inputs at this opset.
std::span<const MovedOperand> MovedOperands(Op op, int opset) {
  static constexpr auto kSlice = std::to_array<MovedOperand>({{"starts"}, {"ends"}, {"axes"}});
  static constexpr auto kPad = std::to_array<MovedOperand>({{"pads"}, {"value", Form::kFloat}});
  static constexpr auto kClip =
      std::to_array<MovedOperand>({{"min", Form::kFloat}, {"max", Form::kFloat}});
  static constexpr auto kTopK = std::to_array<MovedOperand>({{"k", Form::kInt}});
  static constexpr auto kSplit = std::to_array<MovedOperand>({{"split"}});
  static constexpr auto kAxes = std::to_array<MovedOperand>({{"axes"}});
  const auto before = [&](int since, std::span<const MovedOperand> operands) {
    return opset < since ? operands : operands.first(0);
  };
  switch (op) {
    case Op::kSlice:
      return before(10, kSlice);
    case Op::kTopK:
      return before(10, kTopK);
    case Op::kPad:
      return before(11, kPad);
    case Op::kClip:
      return before(11, kClip);
    case Op::kSplit:
      return before(13, kSplit);
    case Op::kSqueeze:
    case Op::kUnsqueeze:
    case Op::kReduceSum:
      return before(13, kAxes);
    default:
      return before(NameOf(op).starts_with("Reduce") ? 18 : 0, kAxes);
  }
}

std::optional<Tensor> AsTensor(const Node& node, const MovedOperand& operand) {
  if (const auto* ints = node.Find<Ints>(operand.attribute)) {
    return Tensor::FromInts(DType::kInt64, {std::ssize(*ints)}, *ints);
  }
  if (const auto* number = node.Find<int64_t>(operand.attribute)) {
    return Tensor::FromInts(DType::kInt64, {1}, {number, 1});
  }
  if (const auto* number = node.Find<float>(operand.attribute)) {
    return Tensor::FromFloats(DType::kFloat, {}, {number, 1});
  }
  return std::nullopt;
}

std::optional<Attribute::Payload> AsPayload(const Tensor& tensor, Form form) {
  if (form == Form::kInts) return tensor.ToInts();
  if (tensor.size() != 1) return std::nullopt;
  if (form == Form::kInt) return tensor.ToInts()[0];
  const float number = tensor.ToFloats()[0];
  if (tensor.type() == DType::kDouble && number != tensor.ToDoubles()[0]) return std::nullopt;
  return number;
}

}  // namespace

void MoveAttributesToInputs(Model& model, const Node& node) {
  int index = 0;
  for (const MovedOperand& operand : MovedOperands(node.op, node.opset)) {
    ++index;
    if (const std::optional<Tensor> tensor = AsTensor(node, operand)) {
      model.SetInput(node, index, model.Constant(*tensor));
      model.Edit(node).attributes = Without(node.attributes, operand.attribute);
    }
  }
}

std::optional<Spelling> Spell(const Node& node) {
  Spelling spelling{node.inputs, node.attributes};
  // ONNX's inference has the wrong default here, and its checker would reject the shapes we write.
  if (node.op == Op::kSTFT && node.Find<int64_t>("onesided") == nullptr) {
    spelling.attributes.push_back({"onesided", 1});
  }
  // A Loop lists its trip count and its condition even if it omits them.
  if (node.op == Op::kLoop && node.input_count() < 2) spelling.inputs.resize(2);
  const std::span<const MovedOperand> operands = MovedOperands(node.op, node.opset);
  if (operands.empty()) return spelling;
  spelling.inputs.resize(1);
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    if (node.inputs[i] == nullptr) continue;
    const Tensor* tensor = node.inputs[i]->tensor();
    if (tensor == nullptr) return std::nullopt;
    if (i > operands.size()) {
      if (node.op == Op::kSlice && tensor->Splat() == 1) continue;  // Its steps.
      return std::nullopt;
    }
    std::optional<Attribute::Payload> payload = AsPayload(*tensor, operands[i - 1].form);
    if (!payload) return std::nullopt;
    spelling.attributes.push_back({operands[i - 1].attribute, *std::move(payload)});
  }
  return spelling;
}

}  // namespace onnxfold
