#include "passes/cleanup/evaluable.h"

#include <algorithm>

#include "onnxfold/ops/op_info.h"
#include "ops/operands.h"

namespace onnxfold {
namespace {

// The node travels as one protobuf message, and is copied several times on the way.
constexpr int64_t kMostElements = int64_t{1} << 26;

bool IsOfModestSize(const Value* value) {
  if (value == nullptr) return true;
  return value->has_rank() && value->size().range().hi <= kMostElements;
}

// ONNX Runtime crashes on some. Those of a Resize stand for omitted operands.
bool HasEmptyInput(const Node& node) {
  const auto checked =
      std::span(node.inputs).first(node.op == Op::kResize ? 1 : node.inputs.size());
  return std::ranges::any_of(checked,
                             [](const Value* x) { return x != nullptr && x->size() == 0; });
}

// ONNX Runtime reads past the data to reflect more than there is.
bool PadsWithinReach(const Node& pad, DimPool& dims) {
  int axis = 0;
  return std::ranges::all_of(PaddingOf(pad, dims), [&](const Padding& padding) {
    return ProvablyLessEqual(0, Min(padding.before, padding.after)) &&
           ProvablyLess(Max(padding.before, padding.after), pad.input(0)->dim(axis++));
  });
}

// Our kernels decline mostly where runtimes fail or differ. These cases they merely lack.
bool IsBeyondKernel(const Node& node, const OpInfo& info, DimPool& dims) {
  if (node.op == Op::kPad) return PadsWithinReach(node, dims);
  const DType result = node.output()->type();
  if (node.op == Op::kCast) return !IsNumeric(node.input(0)->type()) || !IsNumeric(result);
  return info.is_elementwise && IsFloat(result);
}

}  // namespace

bool IsSafeToEvaluate(const Node& node, DimPool& dims) {
  if (node.op == Op::kOther || !std::ranges::all_of(node.inputs, IsOfModestSize) ||
      !std::ranges::all_of(node.outputs, IsOfModestSize) || HasEmptyInput(node)) {
    return false;
  }
  const OpInfo* info = InfoOf(node);
  if (info == nullptr) {  // The others, such as MaxUnpool, may write wherever their operands say.
    return node.op == Op::kDet || node.op == Op::kMelWeightMatrix || node.op == Op::kCenterCropPad;
  }
  const std::optional<Signature> signature = SignatureOf(node, dims);
  return signature && signature->guards().empty() &&
         (info->kernel == nullptr || IsBeyondKernel(node, *info, dims));
}

}  // namespace onnxfold
