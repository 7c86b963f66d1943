// Which rule lowers which operator.
#include <algorithm>

#include "passes/static/site.h"

namespace onnxfold {
namespace {

using PaddingRule = void (*)(Site&);

PaddingRule RuleFor(const Node& node) {
  if (node.domain == "com.microsoft" && node.type == "MatMulIntegerToFloat")
    return LowerQuantizedProduct;
  switch (node.op) {
    case Op::kNonZero:
      return LowerNonZero;
    case Op::kTopK:
      return LowerTopK;
    case Op::kRange:
      return LowerRange;
    case Op::kConstantOfShape:
      return LowerConstantOfShape;
    case Op::kShape:
    case Op::kSize:
      return LowerShape;
    case Op::kUnique:
      return LowerUnique;
    case Op::kNonMaxSuppression:
      return LowerNonMaxSuppression;
    case Op::kReshape:
    case Op::kFlatten:
    case Op::kSqueeze:
    case Op::kUnsqueeze:
      return LowerReshape;
    case Op::kExpand:
      return LowerExpand;
    case Op::kTile:
      return LowerTile;
    case Op::kConcat:
      return LowerConcat;
    case Op::kSlice:
      return LowerSlice;
    case Op::kSplit:
      return LowerSplit;
    case Op::kPad:
      return LowerPad;
    case Op::kGather:
      return LowerGather;
    case Op::kGatherND:
      return LowerGatherND;
    case Op::kGatherElements:
      return LowerGatherElements;
    case Op::kScatterND:
      return LowerScatterND;
    case Op::kScatter:
      throw Obstacle("cannot be padded before --opset 11");
    case Op::kScatterElements:
      return LowerScatterElements;
    case Op::kReduceMax:
    case Op::kReduceMin:
    case Op::kReduceLogSumExp:
      return LowerReduction;
    case Op::kReduceMean:
    case Op::kGlobalAveragePool:
      return LowerMean;
    case Op::kArgMax:
    case Op::kArgMin:
    case Op::kHardmax:
      return LowerArgExtreme;
    case Op::kTrilu:
    case Op::kEyeLike:
      return LowerByPosition;
    case Op::kLayerNormalization:
    case Op::kRMSNormalization:
      return LowerLayerNormalization;
    case Op::kGroupNormalization:
    case Op::kInstanceNormalization:
      return LowerGroupNormalization;
    case Op::kMeanVarianceNormalization:
      return LowerMeanVarianceNormalization;
    case Op::kAveragePool:
    case Op::kConv:
    case Op::kConvInteger:
    case Op::kLpPool:
    case Op::kMaxPool:
    case Op::kQLinearConv:
      return LowerWindows;
    case Op::kEinsum:
      return LowerEinsum;
    case Op::kMatMulInteger:
    case Op::kQLinearMatMul:
      return LowerQuantizedProduct;
    case Op::kSoftmax:
    case Op::kLogSoftmax:
      return LowerSoftmax;
    case Op::kCast:
      return LowerCast;
    case Op::kDiv:
    case Op::kMod:
      return LowerDivision;
    case Op::kAcos:
    case Op::kAcosh:
    case Op::kAsin:
    case Op::kAtanh:
    case Op::kLog:
    case Op::kPow:
    case Op::kReciprocal:
    case Op::kReduceLogSum:
    case Op::kSqrt:
      return LowerPartialFunction;
    case Op::kGRU:
    case Op::kLSTM:
    case Op::kRNN:
      return LowerRecurrent;
    case Op::kNegativeLogLikelihoodLoss:
    case Op::kSoftmaxCrossEntropyLoss:
      return LowerLoss;
    case Op::kOneHot:
      return LowerOneHot;
    case Op::kResize:
      return LowerResize;
    default:
      return LowerBySignature;
  }
}

bool IsStatic(const Value* value) { return value == nullptr || value->static_shape(); }

bool IsStaticAsItIs(const Node& node) {
  const bool selects = node.op == Op::kNonZero || node.op == Op::kCompress ||
                       node.op == Op::kUnique || node.op == Op::kNonMaxSuppression;
  return !selects && std::ranges::all_of(node.inputs, IsStatic) &&
         std::ranges::all_of(node.outputs, IsStatic) && !HasComputedShapeOperand(node);
}

void Copy(Scope& scope, const Node& node) {
  Values inputs;
  for (const Value* input : node.inputs) inputs.push_back(scope.Lowered(input).value);
  const Node& copy = scope.builder().Clone(node, inputs);
  for (int i = 0; i < node.output_count(); ++i) {
    if (node.output(i) == nullptr) continue;
    // Where inference cannot tell, the declaration did.
    Value& output = scope.lowering().model.Edit(*copy.output(i));
    output.declaration = node.output(i)->declaration;
    if (!output.static_shape())
      output.facts = {.type = node.output(i)->type(), .shape = node.output(i)->shape()};
    scope.Bind(node.output(i), Padded::Plain(&output));
  }
}

}  // namespace

void Lower(Scope& scope, const Node& node) {
  if (!node.Subgraphs().empty()) return LowerControlFlow(scope, node);
  if (IsStaticAsItIs(node)) return Copy(scope, node);
  for (const Value* input : node.inputs) scope.Lowered(input);  // An earlier obstacle comes first.
  for (const Value* output : node.outputs) {
    if (output == nullptr || output->has_rank()) continue;
    throw Obstacle(output->facts.container_type.empty() ? "gives a tensor whose rank is not known"
                                                        : "gives a sequence, map or optional");
  }
  const std::optional<Signature> signature = SignatureOf(node, scope.builder().dims());
  if (!signature) throw Obstacle("has no padding rule, or no shape rule");
  Site site(scope, node, *signature);
  if (!TryLowerSelection(site)) RuleFor(node)(site);
}

}  // namespace onnxfold
