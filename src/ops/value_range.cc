#include "ops/value_range.h"

#include <algorithm>
#include <cmath>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "onnxfold/ops/op_info.h"

namespace onnxfold {
namespace {

constexpr double kInfinity = Bounds::kInfinity;
// Beyond this a double no longer holds every integer.
constexpr double kLargestExact = 0x1p53;
constexpr int kNodesToVisit = 256;
constexpr int kDepth = 48;
constexpr int kDepthBeyondClamp = 8;
constexpr int64_t kLargestConstantToRead = 4096;

Bounds FromInterval(Interval range) {
  const auto lo = static_cast<double>(range.lo);
  const auto hi = static_cast<double>(range.hi);
  return {lo > -kLargestExact ? std::min(lo, kLargestExact - 1) : -kInfinity,
          hi < kLargestExact ? std::max(hi, 1 - kLargestExact) : kInfinity};
}

Bounds Hull(Bounds a, Bounds b) { return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)}; }
Bounds Lesser(Bounds a, Bounds b) { return {std::min(a.lo, b.lo), std::min(a.hi, b.hi)}; }
Bounds Greater(Bounds a, Bounds b) { return {std::max(a.lo, b.lo), std::max(a.hi, b.hi)}; }
Bounds Negated(Bounds a) { return {-a.hi, -a.lo}; }

Bounds Sum(Bounds a, Bounds b) {
  const Bounds sum{a.lo + b.lo, a.hi + b.hi};
  return std::isnan(sum.lo) || std::isnan(sum.hi) ? Bounds{} : sum;
}

Bounds Product(Bounds a, Bounds b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [lo, hi] =
      std::minmax({times(a.lo, b.lo), times(a.lo, b.hi), times(a.hi, b.lo), times(a.hi, b.hi)});
  return {lo, hi};
}

// Allows for the rounding of a few operations in `type`, and for wrapping around.
Bounds AsComputedIn(DType type, Bounds exact) {
  if (IsFloat(type)) {
    const double slack = BitsOf(type) == 16 ? 0x1p-6 : 0x1p-20;
    const double largest = type == DType::kFloat16 ? 6e4 : 3e38;
    const auto outwards = [&](double end, double direction) {
      if (std::abs(end) > largest) return end * direction > 0 ? end * kInfinity : 0.0;
      if (end * direction < 0 && std::abs(end) < 1e-4) return 0.0;  // It may underflow.
      const double tiny = end * direction > 0 ? 1e-7 : 0;
      return end + direction * (std::abs(end) * slack + tiny);
    };
    return {outwards(exact.lo, -1), outwards(exact.hi, 1)};
  }
  const Bounds whole{std::trunc(exact.lo), std::trunc(exact.hi)};
  const Bounds limits = FromInterval(RangeOf(type));
  // An open end stands for an extent, which does not wrap. One that has grown this far may.
  const auto is_huge = [](double end) { return std::isfinite(end) && std::abs(end) >= 0x1p52; };
  if (whole.lo < limits.lo || whole.hi > limits.hi || is_huge(whole.lo) || is_huge(whole.hi)) {
    return limits;
  }
  return FromInterval(whole.ToInterval());
}

bool ClampsBothSides(const Node& node) {
  if (node.op == Op::kClip) return node.input(1) != nullptr && node.input(2) != nullptr;
  return (node.op == Op::kMin && node.input(0)->ProducedBy(Op::kMax) != nullptr) ||
         (node.op == Op::kMax && node.input(0)->ProducedBy(Op::kMin) != nullptr);
}

Bounds Multiplied(Bounds a, Bounds b, DType type) {
  // Such a factor is a hash's, which wraps around on purpose.
  const auto is_huge = [](Bounds x) { return x.lo >= 0x1p31 || x.hi <= -0x1p31; };
  if (!IsFloat(type) && (is_huge(a) || is_huge(b))) return {};
  return AsComputedIn(type, Product(a, b));
}

// Each addition may round away from zero.
Bounds SumOfFloats(Bounds term, double count, DType type) {
  const double growth = std::pow(1 + (BitsOf(type) == 16 ? 0x1p-8 : 0x1p-24), count);
  return AsComputedIn(type, Product(term, {0, count * growth}));
}

// Null unless the value is the iteration number of a Loop that has a limit.
const Value* TripLimitOfCounter(const Value& value) {
  const Node* loop = value.graph->owner;
  return loop != nullptr && loop->op == Op::kLoop && !value.graph->inputs.empty() &&
                 value.graph->inputs[0].value == &value
             ? loop->input(0)
             : nullptr;
}

class RangeFinder {
 public:
  Bounds Of(const Value& value) {
    const Bounds limits = FromInterval(RangeOf(value.type()));
    if (!IsNumeric(value.type()) || value.type() == DType::kBool) return limits;
    if (const Tensor* tensor = value.tensor()) {
      return tensor->size() <= kLargestConstantToRead ? OfConstant(*tensor) : limits;
    }
    if (value.facts.contents && !value.facts.contents->empty()) {
      Interval range = value.facts.contents->front().range();
      for (const Dim element : *value.facts.contents) range = Hull(range, element.range());
      return FromInterval(range);
    }
    if (const auto found = found_.find(&value); found != found_.end()) return found->second;
    if (const Value* trips = TripLimitOfCounter(value))
      return {0, std::max(Of(*trips).hi - 1, 0.0)};
    if (value.producer == nullptr || depth_left_ == 0 || --budget_ < 0) return limits;
    // What comes before a clamp on both sides hardly matters, and must not use up the budget.
    const bool clamps = ClampsBothSides(*value.producer);
    const absl::Cleanup restore = [this, depth = depth_left_] { depth_left_ = depth; };
    depth_left_ = clamps ? std::min(depth_left_ - 1, kDepthBeyondClamp) : depth_left_ - 1;
    try {
      const Bounds bounds = OfOutput(*value.producer, value);
      return found_[&value] = {std::max(bounds.lo, limits.lo), std::min(bounds.hi, limits.hi)};
    } catch (const Undecidable&) {
      return limits;
    }
  }

 private:
  static Bounds OfConstant(const Tensor& tensor) {
    std::vector<double> elements = tensor.ToDoubles();
    if (elements.empty() || std::ranges::any_of(elements, [](double x) { return std::isnan(x); })) {
      return {};
    }
    const auto [lo, hi] = std::ranges::minmax(elements);
    return IsFloat(tensor.type()) ? Bounds{lo, hi} : FromInterval(Bounds{lo, hi}.ToInterval());
  }

  static Bounds PositionsBelow(Dim extent) {
    return {0, std::max(FromInterval(extent.range()).hi - 1, 0.0)};
  }

  Bounds Fold(const Node& node, int first, Bounds (*combine)(Bounds, Bounds)) {
    Bounds bounds = Of(*node.input(first));
    for (int i = first + 1; i < node.input_count(); ++i) {
      bounds = combine(bounds, Of(*node.input(i)));
    }
    return bounds;
  }

  Bounds OfOutput(const Node& node, const Value& output) {
    const auto in = [&](int i) { return Of(*node.input(i)); };
    const auto computed = [&](Bounds exact) { return AsComputedIn(output.type(), exact); };
    switch (node.op) {
      case Op::kAdd:
        return computed(Fold(node, 0, Sum));
      case Op::kSub:
        return computed(Sum(in(0), Negated(in(1))));
      case Op::kMul:
        return Multiplied(in(0), in(1), output.type());
      case Op::kDiv: {
        const Bounds divisor = in(1);
        if (divisor.lo <= 0) return {};
        // Multiplying by the reciprocal may round to just below a whole quotient.
        return computed(
            AsComputedIn(DType::kDouble, Product(in(0), {1 / divisor.hi, 1 / divisor.lo})));
      }
      case Op::kMod: {
        const Bounds divisor = in(1);
        if (IsFloat(output.type()) || node.Flag("fmod") || divisor.lo < 0) return {};
        return {0, std::max(divisor.hi - 1, 0.0)};
      }
      case Op::kNeg:
        return computed(Negated(in(0)));
      case Op::kCast:
        return computed(in(0));
      case Op::kFloor:
      case Op::kCeil:
      case Op::kRound: {
        const Bounds x = in(0);
        return {node.op == Op::kCeil ? std::ceil(x.lo) : std::floor(x.lo),
                node.op == Op::kFloor ? std::floor(x.hi) : std::ceil(x.hi)};
      }
      case Op::kMin:
        return Fold(node, 0, Lesser);
      case Op::kMax:
        return Fold(node, 0, Greater);
      case Op::kRelu:
        return Greater(in(0), {0, 0});
      case Op::kClip: {
        const Bounds raised = node.input(1) != nullptr ? Greater(in(0), in(1)) : in(0);
        const Bounds clipped = node.input(2) != nullptr ? Lesser(raised, in(2)) : raised;
        // An omitted bound is the type's limit, and not infinity. An old one was a float attribute.
        return ClampsBothSides(node) && node.opset >= 11 ? clipped : computed(clipped);
      }
      case Op::kAbs: {
        const Bounds x = in(0);
        return computed({0, std::max(-x.lo, x.hi)});
      }
      case Op::kExp:
      case Op::kSqrt:
        return {0, kInfinity};
      case Op::kSigmoid:  // ONNX Runtime's approximation strays a little.
      case Op::kSoftmax:
        return {-1e-6, 1 + 1e-6};
      case Op::kTanh:
        return {-1 - 1e-6, 1 + 1e-6};
      case Op::kWhere:
        return Fold(node, 1, Hull);
      case Op::kConcat:
        return Fold(node, 0, Hull);
      case Op::kReduceMax:
      case Op::kReduceMin:  // Of nothing, they give an infinity, or for integers 0.
        if (node.input(0)->size().range().lo > 0) return in(0);
        return IsFloat(output.type()) ? Bounds{} : Hull(in(0), {0, 0});
      case Op::kReduceSum:
      case Op::kCumSum: {
        const double count = FromInterval(node.input(0)->size().range()).hi;
        if (IsFloat(output.type())) return SumOfFloats(in(0), count, output.type());
        return computed(Product(in(0), {0, count}));
      }
      case Op::kConstantOfShape: {
        const auto* filler = node.Find<Tensor>("value");
        return filler != nullptr ? OfConstant(*filler) : Bounds{0, 0};
      }
      case Op::kScatterElements:
      case Op::kScatterND:
        return node.String("reduction", "none") == "none" ? Hull(in(0), in(2)) : Bounds{};
      case Op::kLoop: {  // A stacked output holds what the body gave, whatever it started from.
        const Values& results = node.Body("body").results();
        const bool is_stacked = output.index >= node.input_count() - 2;
        return is_stacked && output.index + 1 < std::ssize(results) ? Of(*results[output.index + 1])
                                                                    : Bounds{};
      }
      case Op::kNonZero:
        return PositionsBelow(node.input(0)->size());
      case Op::kArgMax:
      case Op::kArgMin:
        return PositionsBelow(node.input(0)->dim(node.Int("axis", 0)));
      case Op::kTopK:
        return output.index == 0 ? in(0) : PositionsBelow(node.input(0)->dim(node.Int("axis", -1)));
      case Op::kRange:
        return computed(Hull(in(0), in(1)));
      default:
        const OpInfo* info = InfoOf(node);
        return info != nullptr && info->moved_inputs == Inputs({0}) ? in(0) : Bounds{};
    }
  }

  int budget_ = kNodesToVisit;
  int depth_left_ = kDepth;
  absl::flat_hash_map<const Value*, Bounds> found_;
};

}  // namespace

Interval Bounds::ToInterval() const {
  Interval range;
  if (lo > -kLargestExact) range.lo = std::llround(std::ceil(std::min(lo, kLargestExact - 1)));
  if (hi < kLargestExact) range.hi = std::llround(std::floor(std::max(hi, 1 - kLargestExact)));
  return range.lo <= range.hi ? range : Interval{};
}

Bounds ValueRange(const Value& value) { return RangeFinder().Of(value); }

Bounds ElementRange(const Value& vector, int64_t index) {
  if (const Tensor* tensor = vector.tensor(); tensor != nullptr && index < tensor->size()) {
    const double element = tensor->ToDoubles()[index];
    return {element, element};
  }
  const Node* concat = vector.ProducedBy(Op::kConcat);
  for (const Value* piece : concat != nullptr ? concat->inputs : Values{}) {
    if (!piece->static_shape()) break;
    if (index < piece->size().constant()) return ElementRange(*piece, index);
    index -= piece->size().constant();
  }
  return ValueRange(vector);
}

std::optional<Dim> WholePartBelow(double most) {
  if (std::isnan(most) || most >= kLargestExact) return std::nullopt;
  return static_cast<int64_t>(std::max(most, 0.0));
}

}  // namespace onnxfold
