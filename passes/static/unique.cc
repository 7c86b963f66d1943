// Unique, by a stable sort: each run of equal rows is one result, and its first row the first
// occurrence.
#include <algorithm>

#include "absl/strings/str_format.h"
#include "ops/strided.h"
#include "passes/static/forms.h"
#include "passes/static/ordering.h"
#include "passes/static/padding.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

// Each column costs one sort.
constexpr int64_t kWidestRow = 32;

// An unstable sort would give wrong rows here, and not just another order of equals. So without a
// target it is not trusted either: OpenVINO's is unstable.
const Value* AscendingOrder(Builder& b, const Value* keys) {
  const bool can_break_ties = CanBreakTies(b, keys->size().constant());
  const bool is_stable = HasStableTies(b, Op::kTopK);
  if (!CanSort(b, keys->size().constant()) || (!is_stable && !can_break_ties)) {
    throw Obstacle("has more rows than this target can sort: bound its input with --max-rows");
  }
  return StableOrder(b, keys, false, b.model().target != nullptr ? !is_stable : can_break_ties);
}

// The rows as a matrix of a type that TopK takes, with padding that sorts last.
const Value* SortKeys(Builder& b, const Padded& x, int axis) {
  const DType type = x.value->type();
  Require(IsNumeric(type) && type != DType::kUint64);
  const DType wide = !IsFloat(type) ? DType::kInt64 : type == DType::kDouble ? type : DType::kFloat;
  const Value* keys =
      FillWithLosers(b, x.With(b.Cast(x.value, wide)), {axis}, Neutral::kHighest).value;
  return b.Reshape(b.Transpose(keys, MovingAxis(x.rank(), axis, 0)), {x.size(axis), -1});
}

// Sorting stably by each column, from the last to the first, sorts by all.
const Value* LexicographicOrder(Builder& b, const Value* keys) {
  const Value* order = nullptr;
  for (int64_t column = keys->dim(1).constant() - 1; column >= 0; --column) {
    const Value* key = b.Gather(keys, b.Int(column), 1);
    order = order != nullptr ? b.Gather(order, AscendingOrder(b, b.Gather(key, order)))
                             : AscendingOrder(b, key);
  }
  return order;
}

const Value* StartsOfRuns(Builder& b, const Value* sorted) {
  const Value* same =
      b.Add(Op::kEqual, {b.Slice(sorted, {0, 1, kSliceToEnd}), b.Slice(sorted, {0, 0, -1})});
  const Value* differences =
      b.Reduce(Op::kReduceSum, b.Cast(b.Add(Op::kNot, {same}), DType::kInt64), {1});
  return b.Cast(b.Concat({b.IntList({1}), differences}, 0), DType::kBool);
}

}  // namespace

void LowerUnique(Site& site) {
  Builder& b = site.b;
  Scope& scope = site.scope;
  const bool flattens = site.node.Find<int64_t>("axis") == nullptr;
  const int axis = flattens ? 0 : site.node.input(0)->Axis(site.node.Int("axis", 0));
  Padded x = flattens ? Merged(scope, site.inputs[0], 0, site.inputs[0].rank()) : site.inputs[0];
  x = scope.Compacted(x, axis);
  const int64_t size = x.size(axis);
  if (size == 0 || ElementCount(DimsOf(x.value)) / size > kWidestRow ||
      std::ranges::count(x.axes, nullptr) < x.rank() - (x.axes[axis] != nullptr ? 1 : 0)) {
    throw Obstacle(
        absl::StrFormat("compares slices that are padded, or longer than %d", kWidestRow));
  }

  const Value* keys = SortKeys(b, x, axis);
  const Value* order = LexicographicOrder(b, keys);
  const Value* starts = size > 1 ? StartsOfRuns(b, b.Gather(keys, order))
                                 : Expanded(b, b.Scalar(DType::kBool, 1), {1});
  if (Rows* rows = x.axes[axis]) starts = b.Add(Op::kAnd, {starts, rows->Mask()});
  const Dim extent = site.signature.output(0).axes->at(axis).dim;
  Rows* runs = scope.Define({}, [&] { return scope.MaskedBy(extent, starts); });

  // A run ends where the next one starts, and the last one where the valid rows end.
  Padded first = scope.Compacted({order, {runs}}, 0);
  Rows* results = first.axes[0];
  const Value* begins = runs->Places();
  const Value* has_next =
      b.Add(Op::kLess, {Plus(b, Iota(b, results->size()), b.Int(1)), results->Count()});
  const Value* next = b.Concat({b.Slice(begins, {0, 1, kSliceToEnd}), b.IntList({0})}, 0);
  const Value* lengths = b.Add(Op::kSub, {b.Where(has_next, next, CountAlong(b, x, axis)), begins});
  const Value* run_numbers = RunningCountOf(b, runs->Mask());
  const Value* inverse =
      Clamped(b, b.Gather(b.Add(Op::kSub, {run_numbers, b.Int(1)}), InversePermutation(b, order)),
              0, results->size() - 1);

  if (!site.node.Flag("sorted", true)) {
    const Value* by_occurrence = AscendingOrder(b, Fill(b, first, b.Int(size)).value);
    first.value = b.Gather(first.value, by_occurrence);
    lengths = b.Gather(lengths, by_occurrence);
    inverse = b.Gather(InversePermutation(b, by_occurrence), inverse);
  }
  Padded values = x.With(b.Gather(x.value, first.value, axis));
  values.axes[axis] = results;
  site.Bind(values, 0);
  site.Bind(first, 1);
  site.Bind({inverse, {x.axes[axis]}}, 2);
  site.Bind({lengths, {results}}, 3);
}

}  // namespace onnxfold
