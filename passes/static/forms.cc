#include "passes/static/forms.h"

namespace onnxfold {
namespace {

bool Allows(const Target& target, Op op, int64_t count) {
  return target.Has(NameOf(op)) && count <= target.LimitsOf(NameOf(op)).max_count.value_or(count);
}

}  // namespace

const Target& TargetOf(const Builder& b) {
  static const Target kAny;
  return b.model().target != nullptr ? *b.model().target : kAny;
}

Target::Compaction CompactionFor(const Builder& b, int64_t bound) {
  using enum Target::Compaction;
  const Target& target = TargetOf(b);
  if (target.compaction == kTopK && !CanSort(b, bound)) return kSearch;
  if (target.compaction) return *target.compaction;
  if (target.Has("CumSum") && target.Has("ScatterElements")) return kScatter;
  return !target.Has("CumSum") && CanSort(b, bound) ? kTopK : kSearch;
}

Target::Nms NmsFor(const Builder& b, int64_t boxes, int64_t steps) {
  using enum Target::Nms;
  const Target& target = TargetOf(b);
  constexpr int64_t kDistinctScores = 1 << 23;
  if (target.nms == kNative && boxes <= kDistinctScores && CanSort(b, boxes) &&
      Allows(target, Op::kNonMaxSuppression, boxes + steps)) {
    return kNative;
  }
  if (target.nms && target.nms != kNative) return *target.nms;
  return Allows(target, Op::kLoop, steps) && target.LimitsOf("Loop").scan_outputs ? kLoop
                                                                                  : kUnrolled;
}

bool CanSort(const Builder& b, int64_t k) { return Allows(TargetOf(b), Op::kTopK, k); }

bool HasStableTies(const Builder& b, Op op) {
  return TargetOf(b).Has(NameOf(op)) && TargetOf(b).LimitsOf(NameOf(op)).stable_ties;
}

const Value* RunningCountOf(Builder& b, const Value* mask, int axis) {
  constexpr int64_t kLastExactFloat = 1 << 24;
  const int64_t size = mask->dim(axis).constant();
  DType type = TargetOf(b).count_type;
  if (type == DType::kFloat && (size > kLastExactFloat || TargetOf(b).low_precision)) {
    type = DType::kInt32;
  }
  if (size > RangeOf(DType::kInt32).hi) type = DType::kInt64;
  return b.Cast(b.Add(Op::kCumSum, {b.Cast(mask, type), b.Int(axis)}), DType::kInt64);
}

}  // namespace onnxfold
