#pragma once

#include <cstdint>
#include <string_view>

#pragma GCC visibility push(default)
namespace onnxfold {

// The operators of ONNX's default domain, in ASCII order.
// clang-format off
#define ONNXFOLD_STANDARD_OPS(X) \
  X(Abs) X(Acos) X(Acosh) X(Add) X(AffineGrid) X(And) X(ArgMax) X(ArgMin) X(Asin) X(Asinh) \
  X(Atan) X(Atanh) X(Attention) X(AveragePool) X(BatchNormalization) X(Bernoulli) X(BitCast) \
  X(BitShift) X(BitwiseAnd) X(BitwiseNot) X(BitwiseOr) X(BitwiseXor) X(BlackmanWindow) X(Cast) \
  X(CastLike) X(CausalConvWithState) X(Ceil) X(Celu) X(CenterCropPad) X(Clip) X(Col2Im) \
  X(Compress) X(Concat) X(ConcatFromSequence) X(Constant) X(ConstantOfShape) X(Conv) \
  X(ConvInteger) X(ConvTranspose) X(Cos) X(Cosh) X(CumProd) X(CumSum) X(DFT) X(DeformConv) \
  X(DepthToSpace) X(DequantizeLinear) X(Det) X(Div) X(Dropout) X(DynamicQuantizeLinear) \
  X(Einsum) X(Elu) X(Equal) X(Erf) X(Exp) X(Expand) X(EyeLike) X(Flatten) X(Floor) X(GRU) \
  X(Gather) X(GatherElements) X(GatherND) X(Gelu) X(Gemm) X(GlobalAveragePool) X(GlobalLpPool) \
  X(GlobalMaxPool) X(Greater) X(GreaterOrEqual) X(GridSample) X(GroupNormalization) \
  X(HammingWindow) X(HannWindow) X(HardSigmoid) X(HardSwish) X(Hardmax) X(Identity) X(If) \
  X(ImageDecoder) X(InstanceNormalization) X(IsInf) X(IsNaN) X(LRN) X(LSTM) \
  X(LayerNormalization) X(LeakyRelu) X(Less) X(LessOrEqual) X(LinearAttention) X(Log) \
  X(LogSoftmax) X(Loop) X(LpNormalization) X(LpPool) X(MatMul) X(MatMulInteger) X(Max) \
  X(MaxPool) X(MaxRoiPool) X(MaxUnpool) X(Mean) X(MeanVarianceNormalization) X(MelWeightMatrix) \
  X(Min) X(Mish) X(Mod) X(Mul) X(Multinomial) X(Neg) X(NegativeLogLikelihoodLoss) \
  X(NonMaxSuppression) X(NonZero) X(Not) X(OneHot) X(Optional) X(OptionalGetElement) \
  X(OptionalHasElement) X(Or) X(PRelu) X(Pad) X(Pow) X(QLinearConv) X(QLinearMatMul) \
  X(QuantizeLinear) X(RMSNormalization) X(RNN) X(RandomNormal) X(RandomNormalLike) \
  X(RandomUniform) X(RandomUniformLike) X(Range) X(Reciprocal) X(ReduceL1) X(ReduceL2) \
  X(ReduceLogSum) X(ReduceLogSumExp) X(ReduceMax) X(ReduceMean) X(ReduceMin) X(ReduceProd) \
  X(ReduceSum) X(ReduceSumSquare) X(RegexFullMatch) X(Relu) X(Reshape) X(Resize) \
  X(ReverseSequence) X(RoiAlign) X(RotaryEmbedding) X(Round) X(STFT) X(Scan) X(Scatter) \
  X(ScatterElements) X(ScatterND) X(Selu) X(SequenceAt) X(SequenceConstruct) X(SequenceEmpty) \
  X(SequenceErase) X(SequenceInsert) X(SequenceLength) X(SequenceMap) X(Shape) X(Shrink) \
  X(Sigmoid) X(Sign) X(Sin) X(Sinh) X(Size) X(Slice) X(Softmax) X(SoftmaxCrossEntropyLoss) \
  X(Softplus) X(Softsign) X(SpaceToDepth) X(Split) X(SplitToSequence) X(Sqrt) X(Squeeze) \
  X(StringConcat) X(StringNormalizer) X(StringSplit) X(Sub) X(Sum) X(Swish) X(Tan) X(Tanh) \
  X(TensorScatter) X(TfIdfVectorizer) X(ThresholdedRelu) X(Tile) X(TopK) X(Transpose) X(Trilu) \
  X(Unique) X(Unsqueeze) X(Upsample) X(Where) X(Xor)
// clang-format on

enum class Op : uint8_t {
#define ONNXFOLD_ENUMERATOR(name) k##name,
  ONNXFOLD_STANDARD_OPS(ONNXFOLD_ENUMERATOR)
#undef ONNXFOLD_ENUMERATOR
  // Any other operator, which only Node::domain and Node::type identify.
  kOther,
  // Not an operator: the node that uses a graph's outputs, so that they are uses like any other.
  kReturn,
};

inline constexpr int kOpCount = static_cast<int>(Op::kReturn) + 1;

std::string_view NameOf(Op op);
// kOther if the default domain has no such operator.
Op OpNamed(std::string_view name);

}  // namespace onnxfold
#pragma GCC visibility pop
