// Numbers that are too wide for a target.
#include <algorithm>
#include <limits>

#include "absl/strings/str_format.h"
#include "onnxfold/ops/op_info.h"
#include "ops/value_range.h"
#include "passes/legalize/legalize.h"

namespace onnxfold {
namespace {

using Kind = Objection::Kind;

// A target that computes int64 in 32 bits can address no larger tensor.
constexpr int64_t kLargestSize = std::numeric_limits<int32_t>::max() - 2;

bool OnlyMoves(const Node& node) {
  return InfoOf(node) != nullptr && InfoOf(node)->moved_inputs != 0 &&
         node.String("reduction", "none") == "none";
}

bool IsOneOf(Op op, std::initializer_list<Op> ops) { return std::ranges::count(ops, op) > 0; }

bool IsAtMostAnInputSize(Dim dim, const Graph& graph) {
  if (graph.parent() != nullptr) return IsAtMostAnInputSize(dim, *graph.parent());
  const auto bounds = [&](Dim size) { return ProvablyLessEqual(dim, size); };
  return std::ranges::any_of(graph.inputs, [&](const Graph::Input& input) {
    const Value& x = *input.value;
    return x.has_rank() && (bounds(x.size()) || std::ranges::any_of(x.shape(), bounds));
  });
}

bool LiesIn(const Value& x, Interval room) {
  const Interval range = ValueRange(x).ToInterval();
  if (room.lo <= range.lo && range.hi <= room.hi) return true;
  const auto is_at_most = [&](Dim dim, int64_t most) {
    return dim.range().hi <= most ||
           (most >= kLargestSize && !dim.is_constant() && IsAtMostAnInputSize(dim, *x.graph));
  };
  return x.facts.contents && std::ranges::all_of(*x.facts.contents, [&](Dim dim) {
           return is_at_most(dim, room.hi) && is_at_most(dim * -1, -room.lo);
         });
}

// Whether the use takes any number beyond every extent like any other.
bool IsBound(const Use& use, int depth_left) {
  const Node& node = *use.node;
  if (node.op == Op::kSlice && use.index > 0) return true;
  if (node.op == Op::kNonMaxSuppression) return use.index == 2;
  const bool hands_on = IsOneOf(node.op, {Op::kMin, Op::kMax}) ||
                        (OnlyMoves(node) && Contains(InfoOf(node)->moved_inputs, use.index));
  return hands_on && depth_left > 0 && node.output_count() == 1 && node.IsOutputUsed(0) &&
         std::ranges::all_of(node.output()->uses,
                             [&](const Use& next) { return IsBound(next, depth_left - 1); });
}

// Whether the node only asks on which side of its constants the other operands lie.
bool OnlyCompares(const Node& node) {
  const auto is_inside = [&](const Value* x) { return LiesIn(*x, {-kLargestSize, kLargestSize}); };
  const auto is_inside_or_known = [&](const Value* x) {
    return x == nullptr || x->tensor() != nullptr || is_inside(x);
  };
  if (!std::ranges::all_of(node.inputs, is_inside_or_known)) return false;
  if (IsOneOf(node.op, {Op::kClip, Op::kMax, Op::kMin})) return is_inside(node.output());
  return IsOneOf(node.op,
                 {Op::kEqual, Op::kGreater, Op::kGreaterOrEqual, Op::kLess, Op::kLessOrEqual}) &&
         std::ranges::any_of(node.inputs, is_inside);
}

Values WithSaturatedConstants(Mending& m) {
  constexpr int kLongestChain = 6;
  const bool only_compares = OnlyCompares(m.node);
  Values inputs = m.node.inputs;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (only_compares || IsBound({&m.node, i}, kLongestChain))
      inputs[i] = Saturated(m.b, inputs[i]);
  }
  if (inputs == m.node.inputs) throw Unmendable("the number itself is needed");
  return m.b.Clone(m.node, inputs).outputs;
}

// Those that give the same on whole numbers of any type that holds them.
bool IsExactInFloats(const Node& node) {
  return OnlyMoves(node) || IsOneOf(node.op, {Op::kAbs,     Op::kAdd,         Op::kArgMax,
                                              Op::kArgMin,  Op::kClip,        Op::kCumSum,
                                              Op::kEqual,   Op::kGreater,     Op::kGreaterOrEqual,
                                              Op::kLess,    Op::kLessOrEqual, Op::kMax,
                                              Op::kMin,     Op::kMul,         Op::kNeg,
                                              Op::kNonZero, Op::kPad,         Op::kReduceSum,
                                              Op::kSign,    Op::kSub,         Op::kTopK,
                                              Op::kTrilu});
}

// As opposed to indices, axes and shapes, which may have the same type.
bool IsData(const Node& node, int input) {
  if (node.input(input) == nullptr || node.input(input)->type() != KernelType(node)) return false;
  if (node.op == Op::kRange) return true;
  if (input == 1 &&
      (TakesIndices(node.op) || IsOneOf(node.op, {Op::kCompress, Op::kCumSum, Op::kTrilu}))) {
    return false;
  }
  return (node.op != Op::kWhere || input != 0) && !Contains(InfoOf(node)->shape_operands, input);
}

// Takes the integers from before a Cast that only widened them.
const Value* Converted(Builder& b, const Value* x, DType type) {
  const Node* cast = x->ProducedBy(Op::kCast);
  const bool was_widened =
      cast != nullptr && x->type() == DType::kInt64 && cast->input(0)->type() == DType::kInt32;
  return b.Cast(was_widened ? cast->input(0) : x, type);
}

// `room` holds the integers that the type can stand in for.
Values ComputedIn(Mending& m, DType type, std::optional<Interval> room) {
  Require(InfoOf(m.node) != nullptr && m.node.op != Op::kCast && KernelType(m.node) != type);
  const auto check = [&](const Value* x) {
    if (!room || LiesIn(*x, *room)) return;
    throw Unmendable(absl::StrFormat("its values may not fit in %s", NameOf(type)));
  };
  Values inputs = m.node.inputs;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (!IsData(m.node, i)) continue;
    check(inputs[i]);
    inputs[i] = Converted(m.b, inputs[i], type);
  }
  Require(inputs != m.node.inputs);
  Values results = m.b.Clone(m.node, inputs).outputs;
  for (int i = 0; i < std::ssize(results); ++i) {
    const Value* old = m.node.output(i);
    if (old == nullptr || old->type() == results[i]->type()) continue;
    if (!OnlyMoves(m.node)) check(old);
    results[i] = m.b.Cast(results[i], old->type());
  }
  return results;
}

bool IsWhole(DType type) { return IsInteger(type) || type == DType::kBool; }

Values InInt32(Mending& m) {
  const DType type = KernelType(m.node);
  // A result wraps around in a narrower type, which only the simplest arithmetic does alike.
  Require(type == DType::kInt64 || (IsWhole(type) && IsExactInFloats(m.node)));
  // Range subtracts its operands.
  constexpr Interval kHalf = {1 - (1 << 30), (1 << 30) - 1};
  return ComputedIn(m, DType::kInt32, m.node.op == Op::kRange ? kHalf : RangeOf(DType::kInt32));
}

Values InFloat(Mending& m) {
  const DType type = KernelType(m.node);
  if (IsFloat(type) && BitsOf(type) == 16) return ComputedIn(m, DType::kFloat, std::nullopt);
  Require(IsWhole(type) && IsExactInFloats(m.node));
  // The range of a narrow type says nothing about a result that has wrapped around in it.
  Require(IsIndex(type) || OnlyMoves(m.node) || m.node.output()->type() != type);
  const int64_t exact = m.target.low_precision ? 1 << 11 : 1 << 24;
  return ComputedIn(m, DType::kFloat, Interval{-exact, exact});
}

}  // namespace

// Only the largest int64 becomes the largest int32, as ONNX Runtime reads both as an open end.
const Value* Saturated(Builder& b, const Value* x) {
  if (x == nullptr || x->type() != DType::kInt64 || x->tensor() == nullptr) return x;
  const Interval room = RangeOf(DType::kInt32);
  Ints elements = x->tensor()->ToInts();
  for (int64_t& element : elements) {
    if (element > room.hi) element = element == kSliceToEnd ? room.hi : room.hi - 1;
    element = std::max(element, room.lo);
  }
  return b.Constant(Tensor::FromInts(DType::kInt64, x->tensor()->dims(), elements));
}

Legalization NarrowSentinels() {
  return {"narrow-sentinels",
          "For a target, a number that only means \"no limit\", such as INT64_MAX, fits in int32",
          {Kind::kBeyondInt32},
          {{{}, WithSaturatedConstants}}};
}

Legalization ChangeType() {
  return {"change-type",
          "For a target, a node computes in int32 or float, where that holds its values exactly",
          {Kind::kType},
          {{{}, InInt32}, {{}, InFloat}}};
}

}  // namespace onnxfold
