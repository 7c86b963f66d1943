// Joining, cutting and extending padded tensors.
#include <algorithm>
#include <limits>

#include "ops/operands.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

Rows::Description Joined(Builder& b, Dim extent, const std::vector<Rows::Factor>& pieces) {
  Rows::Description joined{extent, 0, 0, true};
  for (const auto& [rows, size] : pieces) {
    joined.size += size;
    joined.bound += rows != nullptr ? rows->bound() : size;
    joined.is_compact &= rows == nullptr || (rows->is_compact() && &rows == &pieces.back().rows);
  }
  joined.mask = [&b, pieces] {
    Values masks;
    for (const auto& [rows, size] : pieces) {
      masks.push_back(rows != nullptr ? rows->Mask()
                                      : Expanded(b, b.Scalar(DType::kBool, 1), {size}));
    }
    return b.Concat(masks, 0);
  };
  return joined;
}

Padded Cut(Site& site, Padded x, int axis, Dim extent, const SliceRange& range) {
  Builder& b = site.b;
  if (range.IsWholeOf(extent)) return x;
  const int64_t size = site.scope.Bound(range.length);
  Rows* layout = site.scope.Compact(range.length);
  const bool is_compact = x.axes[axis] == nullptr || x.axes[axis]->is_compact();
  if (range.start.is_constant() && range.step > 0 && is_compact) {
    const int64_t end = std::min(
        x.size(axis), (range.start + Dim(size) * std::min(range.step, x.size(axis))).constant());
    x.value =
        Resized(b, b.Slice(x.value, {axis, range.start.constant(), end, range.step}), axis, size);
  } else if (x.size(axis) == 0 || size == 0) {
    x.value = Resized(b, x.value, axis, size);
  } else {
    const int64_t step = size > 1 ? range.step : 1;  // A huge one would overflow.
    const Value* row_numbers =
        Plus(b, site.scope.Count(range.start), Times(b, Iota(b, size), b.Int(step)));
    x = Taken(b, x, axis, layout, row_numbers);
  }
  x.axes[axis] = layout;
  return x;
}

// For entry `index` of a Slice whose step is computed, or whose end may be one that ONNX Runtime
// reads as "all the way", whichever way the step leads.
Padded CutAtRunTime(Site& site, const Padded& x, int axis, int index) {
  Builder& b = site.b;
  const auto operand = [&](int input) {
    return b.Cast(b.Gather(site.inputs[input].value, b.Int(index)), DType::kInt64);
  };
  const Dim extent = site.extent(axis);
  if (extent == 0) return MoveToPlain(b, x, axis, 0);
  const Value* count = CountAlong(b, x, axis);
  // Any step beyond the size takes one row, and a huge one would overflow.
  const Value* step = Clamped(b, operand(4), -x.size(axis), x.size(axis));
  const Value* is_backward = b.Add(Op::kLess, {step, b.Int(0)});
  const Value* front = b.Where(is_backward, b.Int(-1), b.Int(0));
  const Value* back = Plus(b, count, front);
  const auto resolved = [&](const Value* bound, const Value* least) {
    return b.Min(b.Max(FromFront(b, bound, count), least), back);
  };
  const auto ends_at = [&](int64_t end) { return b.Add(Op::kEqual, {operand(2), b.Int(end)}); };
  const Value* is_open =
      b.Add(Op::kOr, {ends_at(kSliceToEnd), ends_at(std::numeric_limits<int32_t>::max())});
  const Value* start = resolved(operand(1), b.Int(0));
  const Value* end =
      b.Where(b.Add(Op::kAnd, {is_open, is_backward}), front, resolved(operand(2), front));
  site.scope.Measure(extent, StepsWithin(b, b.Add(Op::kSub, {end, start}), step));
  Rows* layout = site.scope.Compact(extent);
  return Taken(b, x, axis, layout, Plus(b, start, Times(b, Iota(b, layout->size()), step)));
}

// Which row of the input each row of a Pad that does not use a constant repeats.
const Value* RepeatedRows(Builder& b, std::string_view mode, const Value* offsets,
                          const Value* count) {
  const Value* last = b.Add(Op::kSub, {count, b.Int(1)});
  if (mode == "edge") return b.Max(b.Min(offsets, last), b.Int(0));
  if (mode == "wrap") return b.Add(Op::kMod, {offsets, b.Max(count, b.Int(1))});
  Require(mode == "reflect");
  const Value* period = b.Max(Times(b, last, b.Int(2)), b.Int(1));
  const Value* phase = b.Add(Op::kMod, {offsets, period});
  return b.Min(phase, b.Add(Op::kSub, {period, phase}));
}

}  // namespace

// Each piece keeps its padding, so nothing moves.
void LowerConcat(Site& site) {
  const int axis = site.node.output()->Axis(site.node.Int("axis", 0));
  site.Align();
  Values values;
  std::vector<Rows::Factor> pieces;
  Scope::Key key{"joined", {}};
  for (int i = 0; i < site.node.input_count(); ++i) {
    const Padded& piece = site.inputs[i];
    if (piece.size(axis) == 0 && (site.extent(axis) != 0 || i > 0)) continue;
    values.push_back(piece.value);
    pieces.push_back({piece.axes[axis], piece.size(axis)});
    key.second.emplace_back(piece.axes[axis], piece.size(axis));
  }
  Padded result = site.Result(site.b.Concat(values, axis));
  if (std::ranges::any_of(pieces,
                          [](const Rows::Factor& piece) { return piece.rows != nullptr; })) {
    result.axes[axis] =
        site.scope.Define(key, [&] { return Joined(site.b, site.extent(axis), pieces); });
  }
  site.Bind(result);
}

void LowerSlice(Site& site) {
  const Value& original = *site.node.input(0);
  Padded x = site.inputs[0];
  int index = -1;
  for (const auto& [axis, range] : SlicedAxes(site.node, site.b.dims())) {
    ++index;
    if (!range) {
      x = CutAtRunTime(site, x, axis, index);
      continue;
    }
    if (site.scope.lowering().limits.IsCut(site.node)) {
      site.scope.AddOverflow(
          site.b.Add(Op::kGreater,
                     {CountAlong(site.b, x, axis), site.b.Int(site.scope.Bound(range->length))}));
    }
    x = Cut(site, x, axis, original.dim(axis), *range);
  }
  site.Bind(x);
}

void LowerSplit(Site& site) {
  const Value& original = *site.node.input(0);
  const int axis = original.Axis(site.node.Int("axis", 0));
  const std::vector<Dim> sizes = SplitSizes(site.node, site.b.dims());
  if (const std::optional<Ints> fixed = ConstantDims(sizes);
      fixed && site.inputs[0].axes[axis] == nullptr) {
    site.Align();
    if (site.node.input(1) != nullptr) site.inputs[1] = Padded::Plain(site.b.IntList(*fixed));
    return site.BindClone();
  }
  Dim start = 0;
  for (int i = 0; i < site.node.output_count(); start = start + sizes[i++]) {
    site.Bind(Cut(site, site.inputs[0], axis, original.dim(axis), {start, 1, sizes[i]}), i);
  }
}

void LowerPad(Site& site) {
  Builder& b = site.b;
  Padded x = site.inputs[0];
  const std::string_view mode = site.node.String("mode", "constant");
  const DType type = x.value->type();
  const Value* filler =
      site.node.input(2) != nullptr ? b.Cast(site.inputs[2].value, type) : Zero(b, type);
  filler = AsScalar(b, filler);
  const std::vector<Padding> padding = PaddingOf(site.node, b.dims());
  Ints fixed(size_t{2} * x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto [before, after] = padding[axis];
    if (padding[axis].is_zero()) continue;
    if (x.axes[axis] == nullptr && before.is_constant() && after.is_constant()) {
      fixed[axis] = before.constant();
      fixed[x.rank() + axis] = after.constant();
      continue;
    }
    const Dim extent = site.extent(axis);
    const Value* count = CountAlong(b, x, axis);
    const Value* offsets =
        b.Add(Op::kSub, {Iota(b, site.scope.Bound(extent)), site.scope.Count(before)});
    if (x.size(axis) == 0) x.value = Resized(b, x.value, axis, 1);
    const Value* row_numbers = offsets;
    if (mode != "constant") {  // A negative amount crops first, and what is left is repeated.
      const Value* first = site.scope.Count(Max(before * -1, 0));
      const Value* left = Plus(b, count, site.scope.Count(Min(before, 0) + Min(after, 0)));
      row_numbers = Plus(b, first, RepeatedRows(b, mode, b.Add(Op::kSub, {offsets, first}), left));
    }
    x = Taken(b, x, axis, site.scope.Compact(extent), row_numbers);
    if (mode != "constant") continue;
    const Value* is_inside = b.Add(
        Op::kAnd, {b.Add(Op::kGreater, {offsets, b.Int(-1)}), b.Add(Op::kLess, {offsets, count})});
    x.value = b.Where(Along(b, is_inside, axis, x.rank()), x.value, filler);
  }
  if (std::ranges::count(fixed, 0) != std::ssize(fixed)) {
    x.value = b.Clone(site.node, {x.value, b.IntList(fixed),
                                  site.node.input(2) != nullptr ? site.inputs[2].value : nullptr})
                  .output();
  }
  site.Bind(x);
}

}  // namespace onnxfold
