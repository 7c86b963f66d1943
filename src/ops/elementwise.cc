// Operators that compute each element by itself.
#include <algorithm>
#include <numeric>

#include "ops/arithmetic.h"
#include "ops/contents.h"
#include "ops/families.h"
#include "ops/linking.h"
#include "ops/strided.h"

namespace onnxfold {
namespace {

Axes BroadcastAllInputs(Signature& s) {
  absl::InlinedVector<int, 4> inputs(s.node.inputs.size());
  std::iota(inputs.begin(), inputs.end(), 0);
  return s.BroadcastInputs(inputs);
}

// Follows integer arithmetic on small tensors, which is how exporters compute shapes.
void FollowContents(Signature& s) {
  const Signature::Output& output = s.output(0);
  const std::optional<Ints> dims = output.axes ? ConstantDims(ShapeOf(*output.axes)) : std::nullopt;
  if (!IsIndex(s.type(0)) || (!IsIndex(output.type) && output.type != DType::kBool) || !dims ||
      dims->size() > 2 || ElementCount(*dims) > kMaxContents) {
    return;
  }
  std::vector<std::vector<std::optional<Dim>>> operands(ElementCount(*dims));
  for (const Value* input : s.node.inputs) {
    if (input == nullptr) {
      for (auto& element : operands) element.emplace_back();
      continue;
    }
    const std::optional<std::vector<Dim>> contents = ContentsOf(*input, s.dims());
    const std::optional<Ints> input_dims = input->static_shape();
    if (!contents || !input_dims || input_dims->size() > dims->size()) return;
    const Ints positions = View::Broadcast(*input_dims, *dims).Positions();
    for (size_t i = 0; i < operands.size(); ++i)
      operands[i].emplace_back((*contents)[positions[i]]);
  }
  std::vector<Dim> results;
  for (const auto& element : operands) {
    const std::optional<Dim> result = ApplyToDims(s.node, output.type, element);
    if (!result) return;
    results.push_back(*result);
  }
  s.SetContents(std::move(results));
}

// Later inputs, if there are any, are scalars.
void DescribeUnary(Signature& s) {
  s.SetOutput(0, s.type(0), s.PassExcept(0));
  FollowContents(s);
}

void DescribeTest(Signature& s) { s.SetOutput(0, DType::kBool, s.PassExcept(0)); }

void DescribeArithmetic(Signature& s) {
  s.SetOutput(0, s.type(0), BroadcastAllInputs(s));
  if ((s.node.op == Op::kDiv || s.node.op == Op::kMod) && !IsFloat(s.type(0))) s.AddGuard({1, 1});
  FollowContents(s);
}

void DescribeComparison(Signature& s) {
  s.SetOutput(0, DType::kBool, BroadcastAllInputs(s));
  FollowContents(s);
}

void DescribeWhere(Signature& s) { s.SetOutput(0, s.type(1), BroadcastAllInputs(s)); }

void DescribeCast(Signature& s) {
  s.SetOutput(0, DTypeFromNumber(s.node.Int("to", 0)), s.PassExcept(0));
  if (s.type(0) == DType::kString) s.AddGuard({0, 0});
  FollowContents(s);
}

void DescribeCastLike(Signature& s) { s.SetOutput(0, s.type(1), s.PassExcept(0)); }

void DescribeDropout(Signature& s) {
  const Axes axes = s.PassExcept(0);
  s.SetOutput(0, s.type(0), axes);
  s.SetOutput(1, s.node.opset >= 10 ? DType::kBool : s.type(0), axes);
}

// Input 1, if there is one, is a bias.
void DescribeActivation(Signature& s) {
  s.SetOutput(0, s.type(0), PassLeading(s, s.in(0).rank(), {{1}}));
}

std::vector<Tensor> CastKernel(const Call& call) {
  const Tensor& x = call.in(0);
  if (x.type() == call.type()) return {x};
  if (x.type() == DType::kDouble)
    return {Tensor::FromDoubles(call.type(), x.dims(), x.ToDoubles())};
  if (IsFloat(x.type())) return {Tensor::FromFloats(call.type(), x.dims(), x.ToFloats())};
  return {Tensor::FromInts(call.type(), x.dims(), x.ToInts())};
}

std::vector<Tensor> WhereKernel(const Call& call) {
  const Ints dims = call.dims();
  const auto expanded = [&](int i) {
    return Read(call.in(i), View::Broadcast(call.in(i).dims(), dims));
  };
  const Ints condition = expanded(0).ToInts();
  Ints chosen;
  for (int64_t i = 0; i < std::ssize(condition); ++i) {
    if (condition[i] != 0) chosen.push_back(i);
  }
  return {
      WriteRuns(expanded(2), chosen, 1, ReadRuns(expanded(1), chosen, 1, {std::ssize(chosen)}))};
}

}  // namespace

std::vector<OpInfo> ElementwiseOps() {
  std::vector<OpInfo> ops;
  const auto add = [&](std::initializer_list<std::string_view> types, OpInfo info) {
    info.is_elementwise = true;
    for (const std::string_view type : types) ops.emplace_back(info).type = type;
  };
  const auto commutative = [](Description describe) {
    return OpInfo{
        .type = {}, .describe = describe, .kernel = ArithmeticKernel, .is_commutative = true};
  };
  // No kernels here: runtimes approximate these, and a last digit can decide a later Floor.
  add({"Acos",
       "Acosh",
       "Asin",
       "Asinh",
       "Atan",
       "Atanh",
       "Celu",
       "Cos",
       "Cosh",
       "Elu",
       "Erf",
       "Exp",
       "Gelu",
       "HardSigmoid",
       "HardSwish",
       "LeakyRelu",
       "Log",
       "Mish",
       "Selu",
       "Shrink",
       "Sigmoid",
       "Sin",
       "Sinh",
       "Softplus",
       "Softsign",
       "Swish",
       "Tan",
       "Tanh",
       "ThresholdedRelu",
       "BitwiseNot"},
      {{}, DescribeUnary});
  add({"Abs", "Ceil", "Clip", "Floor", "Neg", "Not", "Reciprocal", "Relu", "Round", "Sign", "Sqrt"},
      {{}, DescribeUnary, ArithmeticKernel});
  add({"IsInf", "IsNaN"}, {{}, DescribeTest});
  add({"Div", "Mod", "Pow", "Sub", "Sum", "Max", "Min"},
      {{}, DescribeArithmetic, ArithmeticKernel});
  add({"Add", "And", "Mul", "Or", "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor"},
      commutative(DescribeArithmetic));
  add({"BitShift", "Mean", "PRelu"}, {{}, DescribeArithmetic});
  add({"Equal"}, commutative(DescribeComparison));
  add({"Greater", "GreaterOrEqual", "Less", "LessOrEqual"},
      {{}, DescribeComparison, ArithmeticKernel});
  add({"Where"}, {{}, DescribeWhere, WhereKernel, Inputs({1, 2})});
  add({"Cast"}, {{}, DescribeCast, CastKernel});
  ops.push_back({"CastLike", DescribeCastLike, CastKernel});
  ops.push_back({"Dropout", DescribeDropout});
  for (const char* type : {"Gelu", "FastGelu", "BiasGelu", "QuickGelu"}) {
    ops.push_back(Microsoft(type, DescribeActivation));
  }
  return ops;
}

}  // namespace onnxfold
