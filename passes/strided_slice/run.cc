#include "passes/strided_slice/run.h"

#include <algorithm>
#include <ranges>

#include "passes/strided_slice/masks.h"

namespace onnxfold {
namespace {

using Cut = Builder::Cut;
using Kind = Run::Entry::Kind;

// Going backwards, Slice moves a start in front of the first element onto it, and NumPy does not.
bool NumPyAgrees(const Cut& cut, Dim extent) {
  return cut.step > 0 || cut.start >= -1 || cut.end >= 0 ||
         ProvablyLessEqual(extent * -1, cut.start);
}

// The position of the only element that a cut selects, if no clamping can have moved it there.
std::optional<int64_t> OnlyPosition(const Cut& cut) {
  const bool is_exact =
      cut.start == -1 || (cut.step > 0 && (cut.start >= 0 || cut.end == cut.start + 1));
  return is_exact ? std::optional(cut.start) : std::nullopt;
}

}  // namespace

Run::Run(const Value* source) : source_(source) {
  for (int axis = 0; axis < source->rank(); ++axis) {
    entries_.push_back({Kind::kRange, {axis, 0, kSliceToEnd}, {0, 1, source->dim(axis)}});
  }
}

std::optional<Run> Run::Extended(const Node& node, DimPool& dims) const {
  Run run = *this;
  const auto is_plain = [](const Entry& entry) { return entry.cut.step == 1; };
  if (!run.Append(node, dims) || std::ssize(run.entries_) > kMostEntries ||
      (node.opset < 10 && !std::ranges::all_of(run.entries_, is_plain))) {
    return std::nullopt;
  }
  run.has_only_reshapes_ &= node.op == Op::kReshape || node.op == Op::kFlatten;
  return run;
}

// The end, for the axis after the last.
std::vector<Run::Entry>::iterator Run::EntryOf(int result_axis) {
  auto entry = entries_.begin();
  while (entry != entries_.end() && (entry->kind == Kind::kIndex || result_axis-- > 0)) ++entry;
  return entry;
}

bool Run::Append(const Node& node, DimPool& dims) {
  switch (node.op) {
    case Op::kSlice: {
      const std::optional<std::vector<Cut>> cuts = ConstantCuts(node);
      return cuts && std::ranges::equal(*cuts, SlicedAxes(node, dims),
                                        [&](const Cut& cut, const SlicedAxis& sliced) {
                                          return sliced.range && Narrow(cut, *sliced.range);
                                        });
    }
    case Op::kGather: {
      const std::optional<Piece> piece = PieceOf(node.output(), dims);
      const std::optional<Cut> cut = piece ? CutOf(*piece) : std::nullopt;
      return cut && Narrow(*cut, piece->range) && (!piece->drops_axis || Drop(piece->axis));
    }
    case Op::kSqueeze: {
      const std::vector<int> axes = SqueezedAxes(node);
      return std::ranges::all_of(std::views::reverse(axes), [&](int axis) { return Drop(axis); });
    }
    case Op::kUnsqueeze:
      for (const int axis : UnsqueezedAxes(node)) entries_.insert(EntryOf(axis), {Kind::kNewAxis});
      return true;
    default:
      return AppendReshape(node.input(0)->shape(), node.output()->shape());
  }
}

bool Run::AppendReshape(const Shape& from, const Shape& to) {
  size_t next = 0;
  for (int axis = 0; next < from.size() || axis < std::ssize(to);) {
    const bool has_both = next < from.size() && axis < std::ssize(to);
    if (has_both && from[next] == to[axis]) {
      ++next;
      ++axis;
    } else if (next < from.size() && from[next] == 1) {
      if (!Drop(axis)) return false;
      ++next;
    } else if (axis < std::ssize(to) && to[axis] == 1) {
      entries_.insert(EntryOf(axis++), {Kind::kNewAxis});
    } else {
      return false;
    }
  }
  return true;
}

// `cut` and `range` say the same, about an axis of the result so far.
bool Run::Narrow(const Cut& cut, const SliceRange& range) {
  Entry& entry = *EntryOf(cut.axis);
  if (entry.kind == Kind::kNewAxis) return range.length == 1;
  if (range.IsWholeOf(entry.range.length)) return true;
  const int axis = entry.cut.axis;
  const Dim extent = source_->dim(axis);
  const SliceRange both = Compose(entry.range, range);
  Kind kind = Kind::kRange;
  std::optional<Cut> bounds = both.length == 0 ? Cut{axis, 0, 0} : CutOf({source_, axis, both});
  if (!bounds && entry.range.IsWholeOf(extent)) {
    bounds = cut;
  } else if (!bounds && entry.range.step == -1 && entry.range.length == extent && cut.step > 0) {
    kind = Kind::kRangeOfReversed;
    bounds = cut;
  } else if (!bounds) {
    kind = entry.kind;
    bounds = ComposeBounds(entry.cut, cut);
  }
  // A length that is known cannot come from clamping.
  if (!bounds || !(both.length.is_constant() || NumPyAgrees(*bounds, extent))) return false;
  bounds->axis = axis;
  entry = {kind, *bounds, both};
  return true;
}

// The axis has one element, or else the run fails.
bool Run::Drop(int result_axis) {
  const auto entry = EntryOf(result_axis);
  if (entry->kind == Kind::kNewAxis) {
    entries_.erase(entry);
    return true;
  }
  const int axis = entry->cut.axis;
  const SliceRange range{entry->range.start, 1, 1};
  const std::optional<Cut> resolved = CutOf({source_, axis, range});
  std::optional<int64_t> position = OnlyPosition(resolved.value_or(entry->cut));
  if (!position) return false;
  if (!resolved && entry->kind == Kind::kRangeOfReversed) position = -1 - *position;
  const int64_t end = position == -1 ? kSliceToEnd : (Dim(*position) + 1).constant();
  *entry = {Kind::kIndex, {axis, *position, end}, range};
  // x[None, 0] is x[0, None], and equal runs should look alike.
  for (auto at = entry; at != entries_.begin() && at[-1].kind == Kind::kNewAxis; --at) {
    std::swap(at[-1], *at);
  }
  return true;
}

}  // namespace onnxfold
