// Short equivalents of operators for which ONNX has no function body, or a worse one. Each gives
// the same for NaN and for infinities.
#include <limits>

#include "ops/operands.h"
#include "ops/value_range.h"
#include "passes/legalize/legalize.h"

namespace onnxfold {
namespace {

const Value* Neg(Mending& m, const Value* x) { return m.Apply(Op::kNeg, {x}); }
const Value* Not(Mending& m, const Value* x) { return m.Apply(Op::kNot, {x}); }

// The operator that does the same from the other side.
Op Opposite(Op op) {
  for (const auto& [a, b] : {std::pair{Op::kMin, Op::kMax},
                             {Op::kFloor, Op::kCeil},
                             {Op::kReduceMin, Op::kReduceMax},
                             {Op::kArgMin, Op::kArgMax},
                             {Op::kLess, Op::kGreater},
                             {Op::kLessOrEqual, Op::kGreaterOrEqual},
                             {Op::kAnd, Op::kOr}}) {
    if (op == a || op == b) return op == a ? b : a;
  }
  throw Undecidable();
}

// The lowest integer has no negative.
Values ByNegation(Mending& m) {
  const DType type = m.in()->type();
  const bool takes_many = m.node.op == Op::kMin || m.node.op == Op::kMax;
  Values inputs = m.node.inputs;
  for (const Value*& input : std::span(inputs).first(takes_many ? inputs.size() : 1)) {
    Require(IsFloat(type) ||
            (IsIndex(type) && ValueRange(*input).ToInterval().lo > RangeOf(type).lo));
    input = Neg(m, input);
  }
  // Runtimes differ on the extremes of no integers.
  Require(IsFloat(type) || takes_many || m.in()->size().range().lo > 0);
  const Value* result = m.b.Add(Opposite(m.node.op), inputs, m.node.attributes);
  const bool gives_positions = m.node.op == Op::kArgMin || m.node.op == Op::kArgMax;
  return {gives_positions ? result : Neg(m, result)};
}

Values BySwapping(Mending& m) { return {m.Apply(Opposite(m.node.op), {m.in(1), m.in()})}; }

Values ByDeMorgan(Mending& m) {
  return {Not(m, m.Apply(Opposite(m.node.op), {Not(m, m.in()), Not(m, m.in(1))}))};
}

Values AsNotBeyond(Mending& m) {
  Require(IsInteger(m.in()->type()));
  return {Not(m, m.Apply(m.node.op == Op::kLessOrEqual ? Op::kGreater : Op::kLess, m.node.inputs))};
}

Values AsChoices(Mending& m) {
  Require(IsInteger(m.in()->type()));
  const Op beats = m.node.op == Op::kMin ? Op::kLess : Op::kGreater;
  const Value* best = m.in();
  for (const Value* x : std::span(m.node.inputs).subspan(1)) {
    best = m.b.Where(m.Apply(beats, {x, best}), x, best);
  }
  return {best};
}

Values AsAdds(Mending& m) {
  const Value* sum = m.in();
  for (const Value* x : std::span(m.node.inputs).subspan(1)) sum = m.Apply(Op::kAdd, {sum, x});
  return {m.node.op == Op::kSum ? sum : m.Apply(Op::kDiv, {sum, m.Number(m.node.input_count())})};
}

// An omitted bound is the largest finite number, which an infinity becomes.
Values AsClamps(Mending& m) {
  const Value* x = m.in();
  const DType type = x->type();
  const double largest = type == DType::kDouble    ? std::numeric_limits<double>::max()
                         : type == DType::kFloat16 ? 65504
                                                   : std::numeric_limits<float>::max();
  const auto bound = [&](int input, double omitted) -> const Value* {
    if (m.node.input(input) != nullptr) return m.b.Cast(m.Reshaped(m.in(input), {}), type);
    return IsFloat(type) ? m.Number(omitted) : nullptr;
  };
  if (const Value* least = bound(1, -largest)) x = m.b.Max(x, least);
  if (const Value* most = bound(2, largest)) x = m.b.Min(x, most);
  return {x};
}

Values AsRemainderOfDivision(Mending& m) {
  Require(IsInteger(m.in()->type()));
  if (!m.node.Flag("fmod") && (ValueRange(*m.in()).lo < 0 || ValueRange(*m.in(1)).lo < 0)) {
    throw Unmendable("its operands may be negative");
  }
  const Value* whole = m.Apply(Op::kMul, {m.Apply(Op::kDiv, m.node.inputs), m.in(1)});
  return {m.Apply(Op::kSub, {m.in(), whole})};
}

Values AsComparisonWithInfinity(Mending& m) {
  const bool above = m.node.Flag("detect_positive", true);
  const bool below = m.node.Flag("detect_negative", true);
  Require(above || below);
  const Value* x = above && below ? m.Apply(Op::kAbs, {m.in()}) : m.in();
  return {m.Apply(Op::kEqual, {x, m.Number(above ? Bounds::kInfinity : -Bounds::kInfinity)})};
}

// max(x, 0) + log(1 + exp(-|x|)) cannot overflow.
Values AsStableSoftplus(Mending& m) {
  const Value* small = m.Apply(Op::kExp, {Neg(m, m.Apply(Op::kAbs, {m.in()}))});
  const Value* rest = m.Apply(Op::kLog, {m.Apply(Op::kAdd, {small, m.Number(1)})});
  return {m.Apply(Op::kAdd, {m.Apply(Op::kRelu, {m.in()}), rest})};
}

Values AsDividedSum(Mending& m) {
  Require(IsFloat(m.in()->type()) && BitsOf(m.in()->type()) > 16);  // The sum might overflow.
  Dim count = 1;
  for (const int axis : ReducedAxes(m.node)) count = count * m.in()->dim(axis);
  const Value* sum = m.b.Add(Op::kReduceSum, m.node.inputs, m.node.attributes);
  // The mean of nothing is 0 in ONNX Runtime.
  return {m.Apply(Op::kDiv, {sum, m.b.Cast(m.Scalar(Max(count, 1)), sum->type())})};
}

}  // namespace

std::vector<Form> ArithmeticForms() {
  return {
      {{Op::kNeg}, [](Mending& m) { return Values{m.Apply(Op::kMul, {m.in(), m.Number(-1)})}; }},
      {{Op::kSub}, [](Mending& m) { return Values{m.Apply(Op::kAdd, {m.in(), Neg(m, m.in(1))})}; }},
      {{Op::kAbs}, [](Mending& m) { return Values{m.b.Max(m.in(), Neg(m, m.in()))}; }},
      {{Op::kReciprocal},
       [](Mending& m) { return Values{m.Apply(Op::kDiv, {m.Number(1), m.in()})}; }},
      {{Op::kNot}, [](Mending& m) { return Values{m.Apply(Op::kXor, {m.in(), m.Number(1)})}; }},
      {{Op::kNot}, [](Mending& m) { return Values{m.Apply(Op::kEqual, {m.in(), m.Number(0)})}; }},
      {{Op::kXor}, [](Mending& m) { return Values{Not(m, m.Apply(Op::kEqual, m.node.inputs))}; }},
      {{Op::kIsNaN},
       [](Mending& m) { return Values{Not(m, m.Apply(Op::kEqual, {m.in(), m.in()}))}; }},
      {{Op::kIsInf}, AsComparisonWithInfinity},
      {{Op::kAnd, Op::kOr}, ByDeMorgan},
      {{Op::kGreater, Op::kGreaterOrEqual, Op::kLess, Op::kLessOrEqual}, BySwapping},
      {{Op::kGreaterOrEqual, Op::kLessOrEqual}, AsNotBeyond},
      {{Op::kMax, Op::kMin}, AsChoices},
      {{Op::kArgMax, Op::kArgMin, Op::kCeil, Op::kFloor, Op::kMax, Op::kMin, Op::kReduceMax,
        Op::kReduceMin},
       ByNegation},
      {{Op::kMean, Op::kSum}, AsAdds},
      {{Op::kClip}, AsClamps},
      {{Op::kMod}, AsRemainderOfDivision},
      {{Op::kSoftplus}, AsStableSoftplus},
      {{Op::kReduceMean}, AsDividedSum},
  };
}

}  // namespace onnxfold
