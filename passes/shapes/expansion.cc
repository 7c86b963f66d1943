#include "passes/shapes/expansion.h"

namespace onnxfold {

std::optional<Expansion> ExpansionOf(const Value* value, Builder& builder) {
  if (value == nullptr || !value->has_rank()) return std::nullopt;
  if (const Node* expand = value->ProducedBy(Op::kExpand); expand && expand->input(0)->has_rank()) {
    return Expansion{expand->input(0), expand->input(1)};
  }
  const Node* fill = value->ProducedBy(Op::kConstantOfShape);
  if (fill == nullptr || !IsNumeric(value->type())) return std::nullopt;
  const auto* filler = fill->Find<Tensor>("value");
  return Expansion{
      filler != nullptr ? builder.Constant(filler->Reshaped({})) : builder.Scalar(DType::kFloat, 0),
      fill->input(0)};
}

const Value* Expand(Builder& builder, Expansion expansion) {
  const Tensor* filler = expansion.source->tensor();
  if (filler == nullptr || filler->rank() > 0 || !IsNumeric(filler->type()) ||
      filler->type() == DType::kBfloat16 || builder.opset() < 9) {
    return builder.Add(Op::kExpand, {expansion.source, expansion.target});
  }
  return builder.Add(Op::kConstantOfShape, {expansion.target}, {{"value", filler->Reshaped({1})}});
}

}  // namespace onnxfold
