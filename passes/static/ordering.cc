#include "passes/static/ordering.h"

#include <bit>

#include "passes/static/forms.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

// Set places go to the front and the others to the back, each in order. The destinations are a
// permutation, because runtimes disagree on a scatter whose indices repeat.
const Value* Partitioned(Builder& b, const Value* mask, int axis, const Value* running_count,
                         const Value* count) {
  const Value* places = Along(b, Iota(b, mask->dim(axis).constant()), axis, mask->rank());
  const Value* to_front = b.Add(Op::kSub, {running_count, b.Int(1)});
  const Value* to_back = b.Add(Op::kAdd, {b.Add(Op::kSub, {places, running_count}), count});
  places = Expanded(b, places, DimsOf(mask));
  return b.Add(Op::kScatterElements, {places, b.Where(mask, to_front, to_back), places},
               axis == 0 ? Attributes{} : Attributes{{"axis", axis}});
}

// The keys are distinct, and in float where that holds them, since every TopK takes float.
const Value* PlacesByTopK(Builder& b, const Value* mask, int64_t bound) {
  const int64_t size = mask->size().constant();
  const int64_t last_exact = TargetOf(b).low_precision ? 1 << 11 : 1 << 24;
  const Value* behind = b.Add(Op::kNeg, {Iota(b, size)});
  const Value* keys = b.Where(mask, Plus(b, behind, b.Int(size)), behind);
  keys = b.Cast(keys, size <= last_exact ? DType::kFloat : DType::kInt64);
  return b.AddNode(Op::kTopK, {keys, b.IntList({bound})}, {}, 2).output(1);
}

// Row j is at the first place whose running count is above j. All rows bisect at once.
const Value* PlacesBySearch(Builder& b, const Value* running_count, int64_t bound) {
  const int64_t last = running_count->size().constant() - 1;
  const Value* places = Expanded(b, b.Int(0), {bound});
  for (auto step = static_cast<int64_t>(std::bit_floor<uint64_t>(last)); step > 0; step /= 2) {
    const Value* probes = Clamped(b, Plus(b, places, b.Int(step - 1)), 0, last);
    const Value* is_above = b.Add(Op::kGreater, {b.Gather(running_count, probes), Iota(b, bound)});
    places = Plus(b, places, b.Where(is_above, b.Int(0), b.Int(step)));
  }
  return Clamped(b, places, 0, last);
}

const Node& Sorted(Builder& b, const Value* keys, bool descends) {
  return b.AddNode(Op::kTopK, {keys, b.IntList({keys->dim(-1).constant()})},
                   descends ? Attributes{} : Attributes{{"largest", 0}}, 2);
}

}  // namespace

const Value* SetPlaces(Builder& b, const Value* mask, int64_t bound,
                       absl::FunctionRef<const Value*()> running_count,
                       absl::FunctionRef<const Value*()> count) {
  if (bound == 0) return Iota(b, 0);
  switch (CompactionFor(b, bound)) {
    case Target::Compaction::kTopK:
      return PlacesByTopK(b, mask, bound);
    case Target::Compaction::kSearch:
      return PlacesBySearch(b, running_count(), bound);
    default:
      const Value* running = running_count();
      return b.Slice(Partitioned(b, mask, 0, running, count()), {0, 0, bound});
  }
}

bool CanBreakTies(const Builder& b, int64_t size) {
  constexpr int64_t kRootOfInt32 = 46'340;
  const Target* target = b.model().target;
  return size <= kRootOfInt32 || (target != nullptr && target->int64 == Target::Int64::kNative);
}

const Value* StableOrder(Builder& b, const Value* keys, bool descends, bool breaks_ties) {
  const int last = keys->rank() - 1;
  const int64_t size = keys->dim(last).constant();
  const Node& sorted = Sorted(b, keys, descends);
  const Value* order = sorted.output(1);
  if (!breaks_ties || size < 2) return order;
  // Sorting again, by the number of the run of equal keys and then by the index, leaves no ties.
  const Value* previous = b.Concat(
      {b.Slice(sorted.output(0), {last, 0, 1}), b.Slice(sorted.output(0), {last, 0, size - 1})},
      last);
  const Value* runs =
      RunningCountOf(b, b.Add(Op::kNot, {b.Add(Op::kEqual, {sorted.output(0), previous})}), last);
  const Value* again = Sorted(b, Plus(b, Times(b, runs, b.Int(size)), order), false).output(1);
  return b.Add(Op::kGatherElements, {order, again}, {{"axis", last}});
}

const Value* InversePermutation(Builder& b, const Value* permutation) {
  const Value* numbers = Iota(b, permutation->size().constant());
  return b.Add(Op::kScatterElements, {numbers, permutation, numbers});
}

// With the better elements in front, the worst ones are already where the sort would put them.
const Value* IndicesWithWorstInOrder(Builder& b, const Node& topk, const Value* worst) {
  if (HasStableTies(b, Op::kTopK)) return topk.output(1);
  const int axis = topk.input(0)->Axis(topk.Int("axis", -1));
  const Value* is_better = b.Add(Op::kNot, {b.Add(Op::kEqual, {topk.input(0), worst})});
  const Value* running_count = RunningCountOf(b, is_better, axis);
  const int64_t size = is_better->dim(axis).constant();
  const Value* places = Partitioned(b, is_better, axis, running_count,
                                    b.Slice(running_count, {axis, size - 1, size}));
  return b.Where(b.Add(Op::kEqual, {topk.output(0), worst}),
                 b.Slice(places, {axis, 0, topk.output(0)->dim(axis).constant()}), topk.output(1));
}

}  // namespace onnxfold
