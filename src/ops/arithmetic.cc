#include "ops/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/strided.h"

namespace onnxfold {
namespace {

// Floats are computed in double, which rounds to the same float for + - * / and sqrt. Integers are
// computed in int64, and wrap as they are stored.

double Unary(Op op, double x) {
  switch (op) {
    case Op::kAbs:
      return std::abs(x);
    case Op::kCeil:
      return std::ceil(x);
    case Op::kFloor:
      return std::floor(x);
    case Op::kNeg:
      return -x;
    case Op::kReciprocal:
      return 1 / x;
    case Op::kRound:
      return std::nearbyint(x);
    case Op::kSqrt:
      return std::sqrt(x);
    default:
      Require(!std::isnan(x));  // Runtimes differ.
      if (op == Op::kRelu) return std::max(x, 0.0);
      return x == 0 ? 0 : std::copysign(1.0, x);
  }
}

int64_t Unary(Op op, int64_t x) {
  switch (op) {
    case Op::kAbs:
      return x < 0 ? (Dim(x) * -1).constant() : x;
    case Op::kNeg:
      return (Dim(x) * -1).constant();
    case Op::kNot:
      return x == 0 ? 1 : 0;
    case Op::kRelu:
      return std::max<int64_t>(x, 0);
    case Op::kSign:
      return std::clamp<int64_t>(x, -1, 1);
    default:
      throw Undecidable();
  }
}

template <typename T>
T CompareOrChoose(Op op, T a, T b) {
  switch (op) {
    case Op::kEqual:
      return a == b;
    case Op::kGreater:
      return a > b;
    case Op::kGreaterOrEqual:
      return a >= b;
    case Op::kLess:
      return a < b;
    case Op::kLessOrEqual:
      return a <= b;
    case Op::kMax:
    case Op::kMin:
      Require(a <= b || b <= a);  // Runtimes differ on NaN.
      return op == Op::kMax ? std::max(a, b) : std::min(a, b);
    default:
      throw Undecidable();
  }
}

double Binary(Op op, bool is_fmod, double a, double b) {
  switch (op) {
    case Op::kAdd:
    case Op::kSum:
      return a + b;
    case Op::kSub:
      return a - b;
    case Op::kMul:
      return a * b;
    case Op::kDiv:
      return a / b;
    case Op::kPow:
      return std::pow(a, b);
    case Op::kMod:
      Require(is_fmod);
      return std::fmod(a, b);
    default:
      return CompareOrChoose(op, a, b);
  }
}

int64_t Binary(Op op, bool is_fmod, int64_t a, int64_t b) {
  switch (op) {
    case Op::kAdd:
      return (Dim(a) + b).constant();
    case Op::kSub:
      return (Dim(a) - b).constant();
    case Op::kMul:
      return (Dim(a) * b).constant();
    case Op::kDiv:
    case Op::kMod: {
      Require(b != 0 && (b != -1 || a != std::numeric_limits<int64_t>::min()));
      if (op == Op::kDiv) return a / b;
      const int64_t remainder = a % b;
      // With fmod, ONNX Runtime goes through double.
      if (is_fmod) Require(static_cast<double>(remainder) == std::fmod(a, b));
      return !is_fmod && remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
    }
    case Op::kPow: {
      const double power = std::pow(a, b);
      Require(b >= 0 && std::abs(power) < 0x1p31);
      return std::llround(power);
    }
    case Op::kAnd:
    case Op::kBitwiseAnd:
      return a & b;
    case Op::kOr:
    case Op::kBitwiseOr:
      return a | b;
    case Op::kXor:
    case Op::kBitwiseXor:
      return a ^ b;
    default:
      return CompareOrChoose(op, a, b);
  }
}

bool IsVariadic(Op op) { return op == Op::kMax || op == Op::kMin || op == Op::kSum; }

// What input `i` does to the result so far.
Op StepOf(Op op, size_t i) {
  if (op != Op::kClip) return op;
  return i == 1 ? Op::kMax : Op::kMin;
}

template <typename T>
std::vector<T> Compute(const Call& call, std::vector<T> (Tensor::*read)() const) {
  const Op op = call.node.op;
  const auto operand = [&](size_t i) {
    const Tensor& input = call.in(i);
    if (input.dims() == call.dims()) return (input.*read)();
    const Ints dims = op == Op::kClip ? Ints{} : input.dims();
    return (Read(input.Reshaped(dims), View::Broadcast(dims, call.dims())).*read)();
  };
  std::vector<T> result = operand(0);
  if (op == Op::kClip) {  // An omitted bound is the type's limit, which only an infinity exceeds.
    Require(std::ranges::all_of(result, [](T x) { return std::isfinite(x); }));
  } else if (call.inputs.size() == 1 && !IsVariadic(op)) {
    for (T& x : result) x = Unary(op, x);
  }
  const bool is_fmod = call.node.Flag("fmod");
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    if (!call.has(i)) continue;
    std::ranges::transform(result, operand(i), result.begin(),
                           [&](T a, T b) { return Binary(StepOf(op, i), is_fmod, a, b); });
  }
  return result;
}

std::optional<Dim> Decide(bool proved, bool refuted) {
  if (proved == refuted) return std::nullopt;
  return proved ? 1 : 0;
}

// In an interval the limits of int64 stand for "unbounded". Data may hold them as sentinels.
bool MayMeetSentinel(Dim data, Dim other) {
  return data.is_data_dependent() && ((other == Interval::kNoUpper && !data.range().has_upper()) ||
                                      (other == Interval::kNoLower && !data.range().has_lower()));
}

std::optional<Dim> Binary(Op op, Dim a, Dim b) {
  if (op != Op::kMin && op != Op::kMax && (MayMeetSentinel(a, b) || MayMeetSentinel(b, a))) {
    return std::nullopt;
  }
  switch (op) {
    case Op::kAdd:
      return a + b;
    case Op::kSub:
      return a - b;
    case Op::kMul:
      return a * b;
    case Op::kMax:
      return Max(a, b);
    case Op::kMin:
      return Min(a, b);
    case Op::kDiv:
    case Op::kMod:  // For such operands, truncating is flooring. A divisor of 0 fails the run.
      if (!ProvablyLessEqual(0, a) || b.range().lo < 0 || b == 0) return std::nullopt;
      return op == Op::kDiv ? FloorDiv(a, b) : a - FloorDiv(a, b) * b;
    case Op::kEqual:
      return Decide(a == b, ProvablyDifferent(a, b));
    case Op::kLess:
      return Decide(ProvablyLess(a, b), ProvablyLessEqual(b, a));
    case Op::kLessOrEqual:
      return Decide(ProvablyLessEqual(a, b), ProvablyLess(b, a));
    case Op::kGreater:
      return Binary(Op::kLess, b, a);
    case Op::kGreaterOrEqual:
      return Binary(Op::kLessOrEqual, b, a);
    default:
      return std::nullopt;
  }
}

std::optional<Dim> Unary(Op op, DType type, Dim x) {
  switch (op) {
    case Op::kNeg:
      return x * -1;
    case Op::kAbs:
      return Max(x, x * -1);
    case Op::kRelu:
      return Max(x, 0);
    case Op::kCast:
      return type == DType::kBool ? Decide(ProvablyDifferent(x, 0), x == 0) : x;
    default:
      return std::nullopt;
  }
}

// An extent without a bound is taken to fit in int32, as TensorFlow's exports take it. Data is not.
bool Fits(Dim value, DType type) {
  const Interval limits = RangeOf(type);
  const Interval range = value.range();
  if (range.lo >= limits.lo && range.hi <= limits.hi) return true;
  const auto is_data = [](const Symbol* symbol) {
    return symbol->kind == Symbol::Kind::kElement && symbol->is_data_dependent;
  };
  return std::ranges::none_of(SymbolsOf(value), is_data) &&
         std::ranges::all_of(value.terms(),
                             [&](const Term& term) { return limits.Contains(term.coefficient); });
}

}  // namespace

std::vector<Tensor> ArithmeticKernel(const Call& call) {
  if (IsFloat(call.in(0).type())) {
    return {Tensor::FromDoubles(call.type(), call.dims(), Compute(call, &Tensor::ToDoubles))};
  }
  Require(std::ranges::none_of(
      call.inputs, [](const Tensor* input) { return input != nullptr && IsFloat(input->type()); }));
  return {Tensor::FromInts(call.type(), call.dims(), Compute(call, &Tensor::ToInts))};
}

std::optional<Dim> ApplyToDims(const Node& node, DType type,
                               std::span<const std::optional<Dim>> operands) {
  try {
    std::optional<Dim> result = operands[0];
    if (result && operands.size() == 1 && !IsVariadic(node.op) && node.op != Op::kClip) {
      result = Unary(node.op, type, *result);
    }
    for (size_t i = 1; i < operands.size(); ++i) {
      const std::optional<Dim>& operand = operands[i];
      if (result && operand) result = Binary(StepOf(node.op, i), *result, *operand);
    }
    return result && Fits(*result, type) ? result : std::nullopt;
  } catch (const Undecidable&) {  // An overflow.
    return std::nullopt;
  }
}

}  // namespace onnxfold
