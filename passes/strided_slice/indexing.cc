#include "passes/strided_slice/indexing.h"

#include <algorithm>
#include <limits>

#include "ops/contents.h"
#include "passes/static/tensors.h"
#include "rewrite/positions.h"

namespace onnxfold {
namespace {

using Range = Indexing::Range;

bool IsKnown(const Value* operand) { return operand == nullptr || operand->tensor() != nullptr; }
int64_t NumberOf(const Value* scalar) { return scalar->tensor()->ToInts().front(); }

bool IsWhole(const Range& range) {
  return range.stride->ints() == Ints{1} && range.end == nullptr &&
         (range.begin == nullptr || range.begin->ints() == Ints{0});
}

bool FitsSlice(const Range& range, int opset) {
  if (!IsKnown(range.stride)) return false;  // A computed step would hide the result's extent.
  return opset >= 10 || (NumberOf(range.stride) == 1 && IsKnown(range.begin) && IsKnown(range.end));
}

// Going backwards, Slice moves a begin in front of the first element onto it, where NumPy selects
// nothing, and ONNX Runtime takes the largest int32 or int64 for an open end.
bool SliceAgreesBackwards(Builder& b, const Value* x, const Range& range) {
  const auto content = [&](const Value* scalar) { return ContentsOf(*scalar, b.dims())->front(); };
  if (range.end != nullptr) {
    const Dim end = content(range.end);
    if (end.range().hi >= std::numeric_limits<int32_t>::max() &&
        (end.is_constant() || end.is_data_dependent())) {
      return false;
    }
    if (ProvablyLessEqual(0, end)) return true;
  }
  if (range.begin == nullptr) return true;
  const Dim begin = content(range.begin);
  return ProvablyLessEqual(-1, begin) ||
         (x->has_rank() && ProvablyLessEqual(x->dim(range.axis) * -1, begin));
}

// The same elements of the reversed axis, on which position p has become -1 - p.
Range Mirrored(Builder& b, const Range& range) {
  const auto mirrored = [&](const Value* bound) {
    return bound != nullptr ? Folded(b, b.Add(Op::kSub, {b.Int(-1), bound})) : nullptr;
  };
  return {range.axis, mirrored(range.begin), mirrored(range.end),
          b.Int(-std::max(NumberOf(range.stride), -kSliceToEnd))};
}

const Value* Sliced(Builder& b, const Value* x, const std::vector<Range>& ranges) {
  if (ranges.empty()) return x;
  Values starts;
  Values ends;
  Ints axes;
  Ints steps;
  for (const Range& range : ranges) {
    const bool is_forwards = steps.emplace_back(NumberOf(range.stride)) > 0;
    starts.push_back(range.begin != nullptr ? range.begin : b.Int(is_forwards ? 0 : -1));
    ends.push_back(range.end != nullptr ? range.end
                                        : b.Int(is_forwards ? kSliceToEnd : kSliceToFront));
    axes.push_back(range.axis);
  }
  const bool has_steps = std::ranges::count(steps, 1) != std::ssize(steps);
  return b.Add(Op::kSlice, {x, Stacked(b, starts), Stacked(b, ends), b.IntList(axes),
                            has_steps ? b.IntList(steps) : nullptr});
}

// The positions that a range selects, whatever the sign of its stride turns out to be.
const Value* PositionsOf(Builder& b, const Range& range, const Value* extent) {
  const auto apply = [&](Op op, const Value* x, const Value* y) {
    return Folded(b, b.Add(op, {x, y}));
  };
  const Value* is_backwards = apply(Op::kLess, range.stride, b.Int(0));
  const Value* least = Folded(b, b.Where(is_backwards, b.Int(-1), b.Int(0)));
  const Value* most = apply(Op::kAdd, extent, least);
  const auto resolved = [&](const Value* bound, const Value* backwards, const Value* forwards) {
    return Folded(b, bound != nullptr ? b.Min(b.Max(FromFront(b, bound, extent), least), most)
                                      : b.Where(is_backwards, backwards, forwards));
  };
  const Value* first = resolved(range.begin, most, least);
  const Value* beyond = resolved(range.end, least, most);
  // A longer stride selects one element too, and this one cannot overflow.
  const Value* longest = apply(Op::kAdd, extent, b.Int(1));
  const Value* size = Folded(b, b.Max(b.Min(b.Add(Op::kAbs, {range.stride}), longest), b.Int(1)));
  const Value* sign = Folded(b, b.Where(is_backwards, b.Int(-1), b.Int(1)));
  const Value* distance = apply(Op::kMul, apply(Op::kSub, beyond, first), sign);
  const Value* count =
      apply(Op::kDiv, apply(Op::kAdd, distance, apply(Op::kSub, size, b.Int(1))), size);
  // The Min changes nothing, but shows the bound to --static.
  const Value* steps = PositionsBelow(b, Folded(b, b.Min(b.Max(count, b.Int(0)), extent)));
  return apply(Op::kAdd, apply(Op::kMul, steps, apply(Op::kMul, size, sign)), first);
}

}  // namespace

const Value* Indexed(Builder& b, const Value* x, const Indexing& indexing) {
  std::vector<Builder::Cut> reversals;
  std::vector<Range> sliced;
  std::vector<Range> gathered;
  for (const Range& range : indexing.ranges) {
    if (IsWhole(range)) continue;
    if (!FitsSlice(range, b.opset())) {
      gathered.push_back(range);
    } else if (NumberOf(range.stride) > 0 ||
               (NumberOf(range.stride) != kSliceToFront && SliceAgreesBackwards(b, x, range))) {
      sliced.push_back(range);
    } else {
      reversals.push_back({range.axis, -1, kSliceToFront, -1});
      sliced.push_back(Mirrored(b, range));
    }
  }
  // Known positions join the Slice, and one Squeeze drops them all.
  const bool squeezes = std::ranges::all_of(indexing.indices, IsKnown, &Indexing::Index::position);
  std::vector<int> squeezed;
  for (const auto& [axis, position] : indexing.indices) {
    if (!squeezes) break;
    const Dim next = Dim(NumberOf(position)) + 1;
    sliced.push_back({axis, position, next == 0 ? nullptr : b.Int(next.constant()), b.Int(1)});
    squeezed.push_back(axis);
  }
  std::ranges::sort(sliced, {}, &Range::axis);

  const Value* y = Sliced(b, b.Slice(x, reversals), sliced);
  for (const Range& range : gathered) {
    y = b.Gather(y, PositionsOf(b, range, ExtentAlong(b, x, range.axis)), range.axis);
  }
  y = b.Squeeze(y, squeezed);
  for (int i = 0; !squeezes && i < std::ssize(indexing.indices); ++i) {
    const auto& [axis, position] = indexing.indices[i];
    y = b.Gather(y, position, axis < 0 ? axis : axis - i);
  }
  return b.Unsqueeze(y, indexing.new_axes);
}

}  // namespace onnxfold
