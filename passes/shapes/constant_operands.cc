// Computed operands that a constant can stand for, since the operator itself sees the extents.
#include "passes/shapes/shapes.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

// Null unless the operand is a constant, or can be said by one.
const Value* ConstantOperand(const Node& node, int input, Patch& patch) {
  std::optional<Ints> constants = node.input(input)->ints();
  if (!constants) {
    const std::optional<std::vector<Dim>> elements = SparestOperand({&node, input}, patch.dims());
    if (elements) constants = ConstantDims(*elements);
  }
  return constants ? patch.IntList(*constants) : nullptr;
}

Outcome ForReshape(const Node& node, Patch& patch) {
  if (!node.output()->has_rank()) return NoMatch();
  const Shape& shape = node.output()->shape();
  const Value* result = ReshapeByConstant(patch, node.input(0), shape, NonzeroProductOf(node));
  if (result == nullptr) result = ReshapeTo(patch, node.input(0), shape);
  if (result == nullptr) return patch.Refuse("0 and -1 cannot say this target for every size");
  return patch.Replace(node, result);
}

// All operands become int64 together, since those of a Slice have to agree.
Outcome ForExpandOrSlice(const Node& node, Patch& patch) {
  Values inputs = node.inputs;
  for (int i = 1; i < node.input_count(); ++i) {
    if (inputs[i] == nullptr) continue;
    inputs[i] = ConstantOperand(node, i, patch);
    if (inputs[i] == nullptr) return patch.Refuse("the input's own extents do not say enough");
  }
  return patch.Replace(node, patch.Clone(node, inputs));
}

Outcome MakeConstant(const Node& node, Patch& patch) {
  const auto is_computed = [](const Value* operand) {
    return operand != nullptr && operand->tensor() == nullptr;
  };
  if (!is_computed(node.input(1)) && !is_computed(node.input(2))) return NoMatch();
  return node.op == Op::kReshape ? ForReshape(node, patch) : ForExpandOrSlice(node, patch);
}

}  // namespace

Rule MakeShapeOperandsConstant() {
  return {"constant-shape-operands",
          "A computed target of Reshape or Expand, or bound of Slice, becomes a constant",
          {Op::kReshape, Op::kExpand, Op::kSlice},
          MakeConstant};
}

}  // namespace onnxfold
