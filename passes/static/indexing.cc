// Gathers and scatters, with padding in the data, the indices or the updates. An index counts valid
// rows, so it is translated where the data is padded, and every index that results is in range.
#include <algorithm>

#include "ops/strided.h"
#include "ops/value_range.h"
#include "passes/masks/coordinates.h"
#include "passes/static/padding.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

// For one axis of `data`, from row numbers that may be negative, or garbage.
const Value* Translated(Builder& b, const Padded& data, int axis, const Value* indices) {
  return PlacesOf(b, data, axis, FromFront(b, indices, CountAlong(b, data, axis)));
}

// The same where garbage indices are all that is wrong, and a runtime can count from the end.
const Value* InRange(Builder& b, const Padded& data, int axis, const Padded& indices) {
  if (data.axes[axis] != nullptr) return Translated(b, data, axis, indices.value);
  const Interval range = ValueRange(*indices.value).ToInterval();
  if (range.lo >= -data.size(axis) && range.hi < data.size(axis)) return indices.value;
  return Guarded(b, indices, Zero(b, indices.value->type())).value;
}

// The original can read no row of an empty axis, but padding would.
void EnsureOneRow(Builder& b, Padded& data, int axis) {
  if (data.size(axis) == 0) data.value = Resized(b, data.value, axis, 1);
}

// Without its last axis, since runtimes are slow to broadcast over one of extent 1.
const Value* ColumnOf(Builder& b, const Value* indices, int column) {
  return b.Gather(indices, b.Int(column), indices->rank() - 1);
}

// The updates are in the very places from which the mask took its coordinates.
bool TryScatterInPlace(Site& site) {
  Builder& b = site.b;
  const std::optional<Coordinates> coordinates = CoordinatesOf(site.node.input(1), b.dims());
  if (!coordinates || !coordinates->AreInOrder() || site.inputs[1].rank() != 2 ||
      coordinates->row_axis != 0 || site.node.String("reduction", "none") != "none") {
    return false;
  }
  const Value& mask = *coordinates->mask;
  if (!std::ranges::equal(mask.shape(),
                          std::span(site.node.input(0)->shape()).first(mask.rank())) ||
      (mask.rank() > 1 && !mask.static_shape())) {
    return false;
  }
  Rows* rows = SelectedBy(site.scope, mask, site.node.input(1)->dim(0));
  Rows* layout = site.scope.Lowered(&mask).axes[0];
  if (layout != nullptr && (site.inputs[0].axes[0] != layout || layout->size() != rows->size() ||
                            OriginOfMask(&mask)->rank() != 1)) {
    return false;
  }
  site.Align();
  const Padded& data = site.inputs[0];
  const Ints dims = DimsOf(data.value);
  Ints condition_dims(dims.begin(), dims.begin() + mask.rank());
  condition_dims.resize(dims.size(), 1);
  const Value* updates = ReshapedTo(b, MoveTo(b, site.inputs[2], 0, rows).value, dims);
  site.Bind(data.With(b.Where(ReshapedTo(b, rows->Mask(), condition_dims), updates, data.value)));
  return true;
}

// On the axes that the indices do not address, their position is the index.
void AlignOtherAxes(Site& site, int axis) {
  for (int i = 0; i < site.inputs[0].rank(); ++i) {
    if (i == axis || site.signature.LinkOf({0, i}) != Axis::kUnlinked) continue;
    site.Compact({0, i});
    for (int input = 1; input < std::ssize(site.inputs); ++input) {
      site.Compact({input, i});
      Padded& x = site.inputs[input];
      const int64_t size = site.inputs[0].size(i);
      if (x.size(i) <= size) continue;
      // Whichever of the two is padded takes the size of the other.
      Padded& padded = x.axes[i] != nullptr ? x : site.inputs[0];
      Require(padded.axes[i] != nullptr);
      Rows* layout = site.scope.Compact(padded.axes[i]->extent(), &padded == &x ? size : x.size(i));
      padded = MoveTo(site.b, padded, i, layout);
    }
  }
}

}  // namespace

void LowerGather(Site& site) {
  const int axis = site.node.input(0)->Axis(site.node.Int("axis", 0));
  site.Align();
  EnsureOneRow(site.b, site.inputs[0], axis);
  site.inputs[1].value = InRange(site.b, site.inputs[0], axis, site.inputs[1]);
  site.BindClone();
}

void LowerGatherND(Site& site) {
  Builder& b = site.b;
  site.Align();
  Padded& data = site.inputs[0];
  Padded& indices = site.inputs[1];
  const int first = static_cast<int>(site.node.Int("batch_dims", 0));
  const int depth = static_cast<int>(indices.size(indices.rank() - 1));
  for (int i = 0; i < depth; ++i) EnsureOneRow(b, data, first + i);
  if (std::ranges::count(std::span(data.axes).subspan(first, depth), nullptr) == depth) {
    site.MakeGuardedInputsSafe();
  } else {
    Values columns;
    for (int i = 0; i < depth; ++i) {
      const Value* column = Translated(b, data, first + i, ColumnOf(b, indices.value, i));
      columns.push_back(b.Unsqueeze(column, {indices.rank() - 1}));
    }
    indices.value = b.Concat(columns, indices.rank() - 1);
  }
  site.BindClone();
}

void LowerGatherElements(Site& site) {
  const int axis = site.node.input(0)->Axis(site.node.Int("axis", 0));
  site.Align();
  AlignOtherAxes(site, axis);
  EnsureOneRow(site.b, site.inputs[0], axis);
  site.inputs[1].value = InRange(site.b, site.inputs[0], axis, site.inputs[1]);
  site.Bind(site.inputs[1].With(site.b.Clone(site.node, site.InputValues()).output()));
}

// Each update from the padding goes to a spare row of its own, which is cut off afterwards.
void LowerScatterND(Site& site) {
  if (TryScatterInPlace(site)) return;
  Builder& b = site.b;
  site.Align();
  const int row_axes = site.inputs[1].rank() - 1;
  for (int axis = 0; axis < row_axes; ++axis) {
    const Dim extent = site.node.input(1)->dim(axis);
    const Dim other = site.node.input(2)->dim(axis);
    site.Unify({{1, axis}, {2, axis}}, other.is_constant() ? other : extent);
  }
  const Padded& data = site.inputs[0];
  const Padded indices = Merged(site.scope, site.inputs[1], 0, row_axes);
  const Value* updates = Merged(site.scope, site.inputs[2], 0, row_axes).value;
  const int depth = static_cast<int>(indices.size(1));
  const Ints dims = DimsOf(data.value);
  const int64_t places = SizeBetween(dims, 0, depth);
  if (places == 0 || depth == 0) {
    Require(places == 0);
    return site.Bind(data);
  }

  const Value* flat = nullptr;
  for (int i = 0; i < depth; ++i) {
    const Value* column = ColumnOf(b, indices.value, i);
    column = data.axes[i] != nullptr || site.scope.lowering().limits.is_active()
                 ? Translated(b, data, i, column)
                 : FromFront(b, column, b.Int(dims[i]));
    flat = Plus(b, flat, Times(b, column, b.Int(SizeBetween(dims, i + 1, depth))));
  }
  Ints flat_dims(dims.begin() + depth, dims.end());
  flat_dims.insert(flat_dims.begin(), places);
  const Value* target = ReshapedTo(b, data.value, flat_dims);
  if (Rows* rows = indices.axes[0]) {
    const Value* spare = Plus(b, Iota(b, rows->size()), b.Int(places));
    flat = b.Where(rows->Mask(), flat, spare);
    // Combined with itself, an update would leave the range of the real ones.
    target = site.node.String("reduction", "none") == "none"
                 ? b.Concat({target, updates}, 0)
                 : Resized(b, target, 0, places + rows->size());
  }
  const Value* scattered = b.Clone(site.node, {target, b.Unsqueeze(flat, {1}), updates}).output();
  site.Bind(data.With(ReshapedTo(b, b.Slice(scattered, {0, 0, places}), dims)));
}

void LowerScatterElements(Site& site) {
  Builder& b = site.b;
  const int axis = site.node.input(0)->Axis(site.node.Int("axis", 0));
  site.Align();
  AlignOtherAxes(site, axis);
  for (int i = 0; i < site.inputs[1].rank(); ++i) {
    if (site.signature.LinkOf({1, i}) != Axis::kUnlinked) continue;
    const Dim other = site.node.input(2)->dim(i);
    site.Unify({{1, i}, {2, i}}, other.is_constant() ? other : site.node.input(1)->dim(i));
  }
  const Padded& data = site.inputs[0];
  const Padded& indices = site.inputs[1];
  const int64_t places = data.size(axis);
  if (places == 0) return site.Bind(data);
  const Value* target = data.value;
  const Value* translated = data.axes[axis] != nullptr || site.scope.lowering().limits.is_active()
                                ? Translated(b, data, axis, indices.value)
                                : FromFront(b, indices.value, b.Int(places));
  if (const Value* valid = ValidPlaces(b, indices)) {
    const Value* spare = Plus(b, Iota(b, indices.size(axis)), b.Int(places));
    translated = b.Where(valid, translated, Along(b, spare, axis, indices.rank()));
    target = Resized(b, target, axis, places + indices.size(axis));
  }
  const Value* scattered = b.Clone(site.node, {target, translated, site.inputs[2].value}).output();
  site.Bind(data.With(b.Slice(scattered, {axis, 0, places})));
}

}  // namespace onnxfold
