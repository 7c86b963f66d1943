// Operators that turn shapes into tensors, and tensors into shapes.
#include <algorithm>
#include <cmath>

#include "ops/contents.h"
#include "ops/families.h"
#include "ops/linking.h"
#include "ops/strided.h"
#include "ops/value_range.h"

namespace onnxfold {
namespace {

void DescribeShape(Signature& s) {
  const Shape& shape = s.in(0).shape();
  const int64_t rank = std::ssize(shape);
  const auto resolve = [&](int64_t bound) {
    return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank);
  };
  const int64_t start = resolve(s.node.Int("start", 0));
  const int64_t end = std::max(resolve(s.node.Int("end", rank)), start);
  s.SetOutput(0, DType::kInt64, Axes{Dim(end - start)});
  s.SetContents({shape.begin() + start, shape.begin() + end});
}

void DescribeSize(Signature& s) {
  s.SetOutput(0, DType::kInt64, Axes{});
  s.SetContents({s.in(0).size()});
}

Tensor FillerOf(const Node& constant_of_shape) {
  const auto* value = constant_of_shape.Find<Tensor>("value");
  return value != nullptr ? value->Reshaped({}) : Tensor::FromInts(DType::kFloat, {}, {{0}});
}

void DescribeConstantOfShape(Signature& s) {
  Axes axes;
  for (const Dim dim : s.Contents(0)) {
    Require(dim.range().hi >= 0);
    axes.emplace_back(Max(dim, 0));
  }
  s.SetOutput(0, FillerOf(s.node).type(), axes);
}

std::vector<Tensor> ConstantOfShapeKernel(const Call& call) {
  return {Read(FillerOf(call.node), View::Broadcast({}, call.dims()))};
}

// An operand of a Range that holds a whole number: an integer, or one that was cast to a float.
std::optional<Dim> WholeOperand(const Signature& s, int input) {
  const Value* operand = &s.in(input);
  Require(operand->size() == 1);
  if (const Tensor* tensor = operand->tensor(); tensor != nullptr && !IsIndex(tensor->type())) {
    const double number = tensor->ToDoubles()[0];
    if (number != std::trunc(number) || std::abs(number) > 0x1p24) return std::nullopt;
    return static_cast<int64_t>(number);
  }
  // A float holds every length that a Range could have in practice.
  if (const Node* cast = operand->ProducedBy(Op::kCast);
      cast && BitsOf(operand->type()) >= 32 && IsFloat(operand->type())) {
    operand = cast->input(0);
  }
  const std::optional<std::vector<Dim>> contents = ContentsOf(*operand, s.dims());
  if (!contents) return std::nullopt;
  return contents->front();
}

// From the ranges of the operands alone.
std::optional<Dim> LongestRange(const Signature& s) {
  const Bounds start = ValueRange(s.in(0));
  const Bounds limit = ValueRange(s.in(1));
  const Bounds delta = ValueRange(s.in(2));
  const double least_step = IsFloat(s.type(0)) ? 0 : 1;
  const auto steps = [&](double distance, double step) {
    if (distance <= 0) return 0.0;
    // The distance is computed in the operands' type, which may round it up.
    if (s.type(0) == DType::kFloat && distance < std::numeric_limits<float>::max()) {
      distance = static_cast<float>(distance);
    }
    return step > 0 || least_step > 0 ? std::ceil(distance / std::max(step, least_step))
                                      : Bounds::kInfinity;
  };
  return WholePartBelow(std::max(delta.hi > 0 ? steps(limit.hi - start.lo, delta.lo) : 0,
                                 delta.lo < 0 ? steps(start.hi - limit.lo, -delta.hi) : 0));
}

Dim RangeLength(const Signature& s) {
  const std::optional<Dim> start = WholeOperand(s, 0);
  const std::optional<Dim> limit = WholeOperand(s, 1);
  const std::optional<Dim> delta = WholeOperand(s, 2);
  // Between two unbounded numbers, the length gets a symbol of its own, which --max-rows can bound.
  if (start && limit && start->is_data_dependent() && !start->range().has_upper() &&
      (*limit - *start).is_data_dependent()) {
    return s.Selected(0, 0, LongestRange(s));
  }
  if (start && limit && delta && delta->range().lo > 0) {
    return Max(CeilDiv(*limit - *start, *delta), 0);
  }
  if (start && limit && delta && delta->range().hi < 0) {
    return Max(CeilDiv(*start - *limit, *delta * -1), 0);
  }
  if (!std::ranges::all_of(s.node.inputs, &Value::tensor)) {
    return s.Selected(0, 0, LongestRange(s));
  }
  const auto number = [&](int input) { return s.in(input).tensor()->ToDoubles()[0]; };
  // ONNX's inference subtracts and divides in the operands' type, and ONNX Runtime divides in
  // double.
  const double length = std::ceil((number(1) - number(0)) / number(2));
  const float narrow = static_cast<float>(number(1) - number(0)) / static_cast<float>(number(2));
  Require(std::abs(length) < 0x1p53 &&
          (s.type(0) == DType::kDouble || std::ceil(narrow) == length));
  return std::max<int64_t>(static_cast<int64_t>(length), 0);
}

void DescribeRange(Signature& s) { s.SetOutput(0, s.type(0), Axes{RangeLength(s)}); }

// ONNX Runtime adds the delta again and again, which rounds otherwise than multiplying it.
template <typename T>
std::vector<T> Accumulate(T start, T delta, int64_t length) {
  std::vector<T> elements(length, start);
  for (int64_t i = 1; i < length; ++i) elements[i] = elements[i - 1] + delta;
  return elements;
}

std::vector<Tensor> RangeKernel(const Call& call) {
  const auto range = [&](auto read) {
    return Accumulate((call.in(0).*read)()[0], (call.in(2).*read)()[0], call.dims()[0]);
  };
  if (call.type() == DType::kDouble) {
    return {Tensor::FromDoubles(call.type(), call.dims(), range(&Tensor::ToDoubles))};
  }
  if (call.type() == DType::kFloat) {
    return {Tensor::FromFloats(call.type(), call.dims(), range(&Tensor::ToFloats))};
  }
  Require(IsInteger(call.type()));
  return {Tensor::FromInts(call.type(), call.dims(), range(&Tensor::ToInts))};
}

void DescribeRandomLike(Signature& s) {
  s.SetOutput(0, TypeAttribute(s.node, "dtype", s.type(0)), s.PassExcept(0));
}

void DescribeEyeLike(Signature& s) {
  s.SetOutput(0, TypeAttribute(s.node, "dtype", s.type(0)), Unlinked(s.in(0).shape()));
}

}  // namespace

std::vector<OpInfo> GeneratorOps() {
  return {
      {"Shape", DescribeShape},
      {"Size", DescribeSize},
      {"ConstantOfShape", DescribeConstantOfShape, ConstantOfShapeKernel, 0, Inputs({0})},
      {"Range", DescribeRange, RangeKernel, 0, Inputs({0, 1, 2})},
      {"Bernoulli", DescribeRandomLike},
      {"RandomNormalLike", DescribeRandomLike},
      {"RandomUniformLike", DescribeRandomLike},
      {"EyeLike", DescribeEyeLike},
  };
}

}  // namespace onnxfold
