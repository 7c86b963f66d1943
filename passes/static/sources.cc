// Where data-dependent extents arise, and where they are read back as numbers.
#include "ops/contents.h"
#include "passes/masks/coordinates.h"
#include "passes/static/ordering.h"
#include "passes/static/padding.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

// Compacting costs about as much as a few operators, so it pays only for a much tighter bound.
Padded Tightened(Scope& scope, const Padded& x, int axis) {
  const Rows* rows = x.axes[axis];
  return rows->bound() * 2 <= rows->size() ? scope.Compacted(x, axis) : x;
}

Padded Flattened(Scope& scope, const Value& original) {
  const Padded x = scope.Lowered(&original);
  return Merged(scope, x, 0, x.rank());
}

// Set where a valid element of a flat mask is.
const Value* Condition(Builder& b, const Padded& mask) {
  return Fill(b, mask.With(b.Cast(mask.value, DType::kBool)), Zero(b, DType::kBool)).value;
}

// The data may be longer than the mask, and in ONNX Runtime also shorter.
Padded SelectAmongUnequal(Site& site, Padded data, int axis, const Padded& mask, Dim extent) {
  Builder& b = site.b;
  data = site.scope.Compacted(data, axis);
  const int64_t size = std::min(data.size(axis), mask.size(0));
  const Padded compact = site.scope.Compacted(mask, 0);
  const Value* condition = Resized(b, Condition(b, compact), 0, size);
  if (Rows* rows = data.axes[axis]) {
    condition = b.Add(Op::kAnd, {condition, Resized(b, rows->Mask(), 0, size)});
  }
  data = MoveToPlain(b, data, axis, size);
  data.axes[axis] = site.scope.Define({}, [&] { return site.scope.MaskedBy(extent, condition); });
  return data;
}

// As in ONNX Runtime, which subtracts in the operands' type, and has no Ceil of doubles.
const Value* RangeLength(Builder& b, const Value* start, const Value* limit, const Value* delta) {
  if (!IsFloat(start->type())) {
    const auto wide = [&](const Value* x) { return b.Cast(x, DType::kInt64); };
    return StepsWithin(b, b.Add(Op::kSub, {wide(limit), wide(start)}), wide(delta));
  }
  const Value* distance = b.Cast(b.Add(Op::kSub, {limit, start}), DType::kDouble);
  const Value* zero = Zero(b, DType::kDouble);
  const Value* steps = b.Add(Op::kDiv, {distance, b.Cast(delta, DType::kDouble)});
  steps = b.Where(b.Add(Op::kGreater, {steps, zero}), steps, zero);  // Also for NaN.
  const Value* whole = b.Cast(steps, DType::kInt64);
  const Value* has_rest = b.Add(Op::kGreater, {steps, b.Cast(whole, DType::kDouble)});
  return Plus(b, whole, b.Cast(has_rest, DType::kInt64));
}

}  // namespace

Rows* SelectedBy(Scope& scope, const Value& mask, Dim extent) {
  const Value* origin = OriginOfMask(&mask);
  return scope.Define({"selected", {{origin, 0}}}, [&] {
    return scope.MaskedBy(extent, Condition(scope.builder(), Flattened(scope, *origin)));
  });
}

// Every element of the mask has its coordinates, and those of the set ones are valid.
void LowerNonZero(Site& site) {
  Builder& b = site.b;
  const Value& original = *site.node.input(0);
  if (original.rank() == 0) throw Obstacle("is applied to a scalar, on which runtimes disagree");
  const Padded flat = Flattened(site.scope, *OriginOfMask(&original));
  Rows* rows = SelectedBy(site.scope, original, site.extent(1));
  Padded positions{flat.axes[0] != nullptr ? flat.axes[0]->Ranks() : Iota(b, rows->size()), {rows}};
  positions = Tightened(site.scope, positions, 0);

  Values extents = {nullptr};
  for (int axis = 1; axis < original.rank(); ++axis) {
    extents.push_back(site.scope.Count(Max(original.dim(axis), 1)));
  }
  Values coordinates = CoordinatesAt(b, positions.value, extents);
  for (const Value*& coordinate : coordinates) coordinate = b.Unsqueeze(coordinate, {0});
  site.Bind({b.Concat(coordinates, 0), {nullptr, positions.axes[0]}});
}

// The data stays as it is, under a new layout.
bool TryLowerSelection(Site& site) {
  const std::optional<Selection> selection = AsSelection(site.node, site.b.dims());
  if (!selection) return false;
  const int axis = selection->axis;
  const Dim extent = site.extent(axis + selection->units_before);
  Padded data = Merged(site.scope, site.inputs[0], axis, axis + selection->depth);
  const Padded mask = Flattened(site.scope, *OriginOfMask(selection->mask));
  const Dim covered = Product(std::span(selection->data->shape()).subspan(axis, selection->depth));
  if (covered == selection->mask->size()) {
    if (mask.axes[0] != nullptr) data = MoveTo(site.b, data, axis, mask.axes[0]);
    data.axes[axis] = SelectedBy(site.scope, *selection->mask, extent);
  } else {
    data = SelectAmongUnequal(site, data, axis, mask, extent);
  }
  data = Tightened(site.scope, data, axis);

  Ints dims = DimsOf(data.value);
  for (const auto& [at, units] :
       {std::pair(axis + 1, selection->units_after), std::pair(axis, selection->units_before)}) {
    dims.insert(dims.begin() + at, units, 1);
    data.axes.insert(data.axes.begin() + at, units, nullptr);
  }
  site.Bind(data.With(site.b.Reshape(data.value, dims)));
  return true;
}

// In compact form, padding loses even a tie with a real -inf, since the lower index wins.
void LowerTopK(Site& site) {
  Builder& b = site.b;
  const int axis = site.node.input(0)->Axis(site.node.Int("axis", -1));
  site.Align();
  site.Compact({0, axis});
  Padded& x = site.inputs[0];
  const Dim extent = site.signature.output(0).axes->at(axis).dim;
  const int64_t k =
      extent.is_constant() ? extent.constant() : std::min(site.scope.Bound(extent), x.size(axis));
  const Neutral worst = site.node.Flag("largest", true) ? Neutral::kLowest : Neutral::kHighest;
  const Value* filling = Loser(b, x, {axis}, worst);
  const bool may_tie_with_padding = x.axes[axis] != nullptr && k > 0 && site.node.IsOutputUsed(1);
  x = Fill(b, x, {{axis}}, filling);
  const Node& best =
      b.Clone(site.node, {Resized(b, x.value, axis, std::max(k, x.size(axis))), b.IntList({k})},
              Without(site.node.attributes, "sorted"));
  for (int i = 0; i < 2; ++i) {
    const bool is_ordered = i == 1 && may_tie_with_padding;
    Padded result =
        site.Result(is_ordered ? IndicesWithWorstInOrder(b, best, filling) : best.output(i), i);
    result.axes[axis] = site.scope.Compact(extent, k);
    site.Bind(result, i);
  }
}

void LowerRange(Site& site) {
  Builder& b = site.b;
  const auto operand = [&](int i) { return AsScalar(b, site.inputs[i].value); };
  const Dim extent = site.extent(0);
  if (site.Introduces(extent)) {
    site.scope.Measure(extent, RangeLength(b, operand(0), operand(1), operand(2)));
  }
  Rows* rows = site.scope.AnyLayout(extent);
  const Padded ranks{rows != nullptr ? rows->Ranks() : Iota(b, extent.constant()), {rows}};
  const Value* numbers = b.Cast(Tamed(b, ranks).value, site.node.output()->type());
  site.scope.Bind(site.node.output(),
                  ranks.With(Plus(b, operand(0), Times(b, numbers, operand(2)))),
                  /*is_tame=*/true);
}

void LowerConstantOfShape(Site& site) {
  Padded result;
  Ints dims;
  for (const Dim extent : site.node.output()->shape()) {
    Rows* rows = result.axes.emplace_back(site.scope.AnyLayout(extent));
    dims.push_back(rows != nullptr ? rows->size() : extent.constant());
  }
  site.Bind(result.With(site.b.Clone(site.node, {site.b.IntList(dims)}).output()));
}

void LowerShape(Site& site) {
  Builder& b = site.b;
  const std::optional<std::vector<Dim>> contents = KnownContents(*site.node.output());
  if (!contents) throw Undecidable();
  if (site.node.op == Op::kSize) return site.Bind({site.scope.Count(contents->front())});
  Values pieces;
  for (const Dim dim : *contents) pieces.push_back(b.Unsqueeze(site.scope.Count(dim), {0}));
  site.Bind(Padded::Plain(pieces.empty() ? b.IntList(Ints{}) : b.Concat(pieces, 0)));
}

}  // namespace onnxfold
