// Operands and attributes that a target cannot read.
#include <algorithm>
#include <limits>

#include "io/schema.h"
#include "ops/operands.h"
#include "ops/value_range.h"
#include "passes/legalize/legalize.h"
#include "rewrite/positions.h"

namespace onnxfold {
namespace {

using Kind = Objection::Kind;

Values WithoutDefaults(Mending& m) {
  const auto& limited = m.target.LimitsOf(m.node.type).attributes;
  Attributes attributes = m.node.attributes;
  const size_t dropped = std::erase_if(attributes, [&](const Attribute& attribute) {
    // An unsorted TopK may come in any order, and so also in the sorted one.
    return limited.contains(attribute.name) &&
           (IsDefault(m.b.model(), m.node, attribute) ||
            (m.node.op == Op::kTopK && attribute.name == "sorted"));
  });
  Require(dropped > 0);
  return m.b.Clone(m.node, m.node.inputs, attributes).outputs;
}

// The test is strict, so a score of minus infinity is raised to the lowest float to pass it.
Values WithThreshold(Mending& m) {
  Values inputs = m.node.inputs;
  inputs.resize(5);
  if (inputs[2] == nullptr) inputs[2] = m.b.IntList({0});
  if (inputs[3] == nullptr) inputs[3] = m.Number(0);
  if (ValueRange(*m.in(1)).lo == -Bounds::kInfinity) {
    inputs[1] = m.b.Max(m.in(1), m.Number(std::numeric_limits<float>::lowest()));
  }
  inputs[4] = m.Number(-Bounds::kInfinity);
  return m.b.Clone(m.node, inputs).outputs;
}

Values AsGathers(Mending& m) {
  std::vector<Builder::Cut> cuts;
  std::vector<std::pair<int, const Value*>> lists;
  for (const auto& [axis, range] : SlicedAxes(m.node, m.b.dims())) {
    if (!range) throw Unmendable("its step is computed, or runtimes disagree on its bounds");
    const auto& [start, step, length] = *range;
    if (range->IsWholeOf(m.in()->dim(axis))) continue;
    if (m.target.Has("Slice") && step > 0 && start.is_constant() && length.is_constant()) {
      cuts.push_back({axis, start.constant(), (start + length * step).constant(), step});
      continue;
    }
    const Value* positions = PositionsBelow(m.b, m.Scalar(length));
    if (step != 1) positions = m.Apply(Op::kMul, {positions, m.b.Int(step)});
    if (start != 0) positions = m.Apply(Op::kAdd, {positions, m.Scalar(start)});
    lists.emplace_back(axis, positions);
  }
  const Value* x = m.b.Slice(m.in(), cuts);
  for (const auto& [axis, positions] : lists) x = m.b.Gather(x, positions, axis);
  return {x};
}

// Moved `distance` places towards the end of the axis, or towards its front, with zeros behind.
const Value* Shifted(Mending& m, const Value* x, int axis, int64_t distance, bool to_front) {
  Ints pads(size_t{2} * x->rank());
  pads[to_front ? x->rank() + axis : axis] = distance;
  return m.b.Slice(m.Apply(Op::kPad, {x, m.b.IntList(pads)}),
                   {axis, to_front ? distance : 0, to_front ? kSliceToEnd : -distance});
}

int SummedAxis(const Mending& m) {
  const std::optional<Ints> axis = m.in(1)->ints();
  if (!axis || axis->size() != 1) throw Unmendable("its axis is computed");
  return m.in()->Axis(axis->front());
}

// Subtracting each element from an inclusive sum would not do, for an infinity.
const Value* Summands(Mending& m, int axis) {
  return m.node.Flag("exclusive") ? Shifted(m, m.in(), axis, 1, m.node.Flag("reverse")) : m.in();
}

Values AsForwardSum(Mending& m) {
  const int axis = SummedAxis(m);
  const auto turned = [&](const Value* x) {
    return m.node.Flag("reverse") ? m.b.Slice(x, {axis, -1, kSliceToFront, -1}) : x;
  };
  return {turned(m.Apply(Op::kCumSum, {turned(Summands(m, axis)), m.in(1)}))};
}

// Each round doubles the number of elements that every sum covers.
Values AsDoublingSums(Mending& m) {
  const int axis = SummedAxis(m);
  const Interval extent = m.in()->dim(axis).range();
  if (!extent.has_upper()) throw Unmendable("its axis has no bound");
  const Value* x = Summands(m, axis);
  for (int64_t covered = 1; covered < extent.hi; covered = (Dim(covered) * 2).constant()) {
    x = m.Apply(Op::kAdd, {x, Shifted(m, x, axis, covered, m.node.Flag("reverse"))});
  }
  return {x};
}

}  // namespace

Legalization DropDefaultAttributes() {
  return {"drop-default-attributes",
          "For a target, an attribute goes that changes nothing, such as reduction=\"none\"",
          {Kind::kAttribute},
          {{{}, WithoutDefaults}}};
}

Legalization StateScoreThreshold() {
  return {"state-score-threshold",
          "For a target that takes an absent score threshold for 0, NonMaxSuppression gets one",
          {Kind::kAbsentThreshold},
          {{{Op::kNonMaxSuppression}, WithThreshold}}};
}

Legalization SliceToGather() {
  return {"slice-to-positions",
          "For a target, a Slice that runs backwards or has computed bounds becomes a Gather",
          {Kind::kNegativeStep, Kind::kComputedOperand, Kind::kOperator},
          {{{Op::kSlice}, AsGathers}}};
}

Legalization PlainCumSum() {
  return {"plain-cumsum",
          "For a target, a CumSum runs forwards and includes each element, or becomes shifted Adds",
          {Kind::kAttribute, Kind::kOperator},
          {{{Op::kCumSum}, AsForwardSum}, {{Op::kCumSum}, AsDoublingSums}}};
}

}  // namespace onnxfold
