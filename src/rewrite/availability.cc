#include "rewrite/availability.h"

#include "absl/strings/str_format.h"
#include "io/schema.h"
#include "target/objections.h"

namespace onnxfold {
namespace {

bool GathersSingleElements(const Node& gather) {
  const Value& data = *gather.input(0);
  return data.has_rank() &&
         Product(std::span(data.shape()).subspan(data.Axis(gather.Int("axis", 0)) + 1)) == 1;
}

}  // namespace

// From the kernel registry of ONNX Runtime 1.24, which runs float16 by casting to float.
bool HasKernel(Op op, DType type, int opset) {
  if (type == DType::kFloat || type == DType::kFloat16 || type == DType::kUndefined) return true;
  const bool is_wide = type == DType::kDouble || IsIndex(type);
  const bool is_byte = type == DType::kInt8 || type == DType::kUint8;
  switch (op) {
    case Op::kCast:
    case Op::kConstantOfShape:
    case Op::kDequantizeLinear:
    case Op::kIdentity:
    case Op::kIf:
    case Op::kLoop:
    case Op::kSequenceConstruct:
    case Op::kShape:
    case Op::kSize:
    case Op::kAnd:
    case Op::kNot:
    case Op::kOr:
    case Op::kXor:
      return true;
    case Op::kCompress:
    case Op::kConcat:
    case Op::kFlatten:
    case Op::kGather:
    case Op::kGatherElements:
    case Op::kGatherND:
    case Op::kReshape:
    case Op::kScatterElements:
    case Op::kScatterND:
    case Op::kSlice:
    case Op::kSplit:
    case Op::kSqueeze:
    case Op::kTranspose:
    case Op::kUnsqueeze:
      return IsNumeric(type) || type == DType::kString;
    case Op::kExpand:
    case Op::kTile:
      return (IsNumeric(type) && type != DType::kBfloat16) || type == DType::kString;
    case Op::kWhere:
      return is_wide || type == DType::kUint8 || type == DType::kString;
    case Op::kEqual:
      return is_wide || type == DType::kBool || (opset >= 11 && IsInteger(type));
    case Op::kAbs:
    case Op::kGreater:
    case Op::kGreaterOrEqual:
    case Op::kLess:
    case Op::kLessOrEqual:
    case Op::kMod:
      return is_wide || IsInteger(type);
    case Op::kAdd:
    case Op::kDiv:
    case Op::kMul:
    case Op::kSub:
      return is_wide || (opset >= 14 && IsInteger(type));
    case Op::kMax:
    case Op::kMin:
      return opset >= 12 ? is_wide || is_byte : type == DType::kDouble && opset >= 8;
    case Op::kClip:
      return opset >= 12 && (is_wide || is_byte);
    case Op::kArgMax:
    case Op::kArgMin:
      return is_wide || is_byte;
    case Op::kPad:
    case Op::kTopK:
      return type == DType::kDouble || (is_wide && opset >= 11);
    case Op::kCumSum:
    case Op::kMatMul:
    case Op::kNeg:
    case Op::kRange:
    case Op::kReduceMax:
    case Op::kReduceMin:
    case Op::kReduceSum:
      return is_wide;
    case Op::kReduceProd:
      return IsIndex(type);
    case Op::kNonZero:
      return IsIndex(type) || type == DType::kBool || type == DType::kUint8;
    case Op::kGemm:
    case Op::kIsNaN:
    case Op::kLogSoftmax:
    case Op::kReciprocal:
    case Op::kReduceMean:
    case Op::kRelu:
    case Op::kSoftmax:
    case Op::kSqrt:
      return type == DType::kDouble;
    default:
      return false;
  }
}

bool MiscountsPadding(const Ints& pads) {
  const size_t rank = pads.size() / 2;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (pads[2 * axis + 1] < pads[rank + axis]) return true;
  }
  return false;
}

std::optional<std::string> WhyUnavailable(const Node& node, const Node* precedent) {
  if (node.op == Op::kOther) return std::nullopt;  // Whoever adds one vouches for it.
  const DType type = KernelType(node);
  if (const std::optional<int> needed = OpsetNeededFor(node); needed != node.opset) {
    return needed ? absl::StrFormat("this %s needs --opset %d", node.type, *needed)
                  : absl::StrFormat("ONNX has no such %s of %s", node.type, NameOf(type));
  }
  if (node.op == Op::kAveragePool && node.opset >= 19 && node.Flag("count_include_pad") &&
      MiscountsPadding(node.IntList("pads"))) {
    return "ONNX Runtime averages wrongly over this uneven padding";
  }
  if (node.op == Op::kGather && type == DType::kString && !GathersSingleElements(node)) {
    return "ONNX Runtime's Gather copies only the first string of each row";
  }
  const auto is_matrix = [](const Value* x) { return x && x->has_rank() && x->rank() > 1; };
  if (node.op == Op::kClip && (is_matrix(node.input(1)) || is_matrix(node.input(2)))) {
    return "the bounds of a Clip must be scalars";
  }
  const bool has_precedent =
      precedent != nullptr && precedent->op == node.op && KernelType(*precedent) == type;
  if (has_precedent || HasKernel(node.op, type, node.opset)) return std::nullopt;
  return absl::StrFormat("ONNX Runtime has no %s of %s at opset %d", node.type, NameOf(type),
                         node.opset);
}

}  // namespace onnxfold
