// TopK(x[x > t], min(k, count))  ->  TopK(Where(x > t, x, -inf), k), less its -inf entries
//
// Every selected score is above -inf, so these come first, and in the same order, ties included.
// Masking is needed although low scores lose anyway: NaN fails the threshold but may win a TopK.
// In low precision the threshold itself stands in for -inf.
#include <algorithm>
#include <cmath>

#include "onnxfold/rewrite/match.h"
#include "ops/contents.h"
#include "ops/value_range.h"
#include "passes/masks/coordinates.h"
#include "passes/masks/masks.h"
#include "rewrite/rounding.h"

namespace onnxfold {
namespace {

struct Threshold {
  const Value* value;
  bool is_strict;
};

// One that every selected score reaches, and by which it beats the worst value: -inf if `largest`.
std::optional<Threshold> ThresholdOf(const Value* mask, const Value* scores, bool largest,
                                     int depth = 3) {
  mask = OriginOfMask(mask);
  const Node* test = mask->producer;
  if (test == nullptr || !mask->has_rank() || mask->size() != scores->size()) return std::nullopt;
  if (test->op == Op::kAnd && depth > 0) {
    const std::optional<Threshold> first = ThresholdOf(test->input(0), scores, largest, depth - 1);
    return first ? first : ThresholdOf(test->input(1), scores, largest, depth - 1);
  }
  const bool is_greater = test->op == Op::kGreater || test->op == Op::kGreaterOrEqual;
  const bool is_strict = test->op == Op::kGreater || test->op == Op::kLess;
  if (!is_greater && test->op != Op::kLess && test->op != Op::kLessOrEqual) return std::nullopt;
  const int side = is_greater == largest ? 0 : 1;
  if (Unreshaped(test->input(side)) != Unreshaped(scores)) return std::nullopt;
  const Bounds range = ValueRange(*test->input(1 - side));
  if (!is_strict && !std::isfinite(largest ? range.lo : range.hi)) return std::nullopt;
  return Threshold{test->input(1 - side), is_strict};
}

// The c for which K is min(c, count).
std::optional<int64_t> CapOf(Dim k, Dim count) {
  const int64_t cap = k.range().hi;
  if (!k.range().has_upper() || k == count || k != Min(count, cap)) return std::nullopt;
  return cap;
}

// What `gather` reads through positions among the selected rows, read through positions in the
// mask.
const Value* Regather(Patch& patch, const Node& gather, const Value* mask, const Value* positions) {
  if (gather.op != Op::kGather || gather.graph != &patch.graph()) return nullptr;
  const Value* rows = gather.input(0);
  const auto is_same_mask = [&](const Value* other) {
    return OriginOfMask(other) == OriginOfMask(mask);
  };
  if (const std::optional<Coordinates> coordinates = CoordinatesOf(rows, patch.dims())) {
    const bool fits =
        rows->rank() == 1 && coordinates->AreFlatPositions() && is_same_mask(coordinates->mask);
    return fits ? patch.Cast(positions, rows->type()) : nullptr;
  }
  const std::optional<Selection> selection =
      rows->producer != nullptr ? AsSelection(*rows->producer, patch.dims()) : std::nullopt;
  if (!selection || !is_same_mask(selection->mask) ||
      selection->units_before + selection->units_after > 0 ||
      selection->axis != rows->Axis(gather.Int("axis", 0))) {
    return nullptr;
  }
  const Value* data = FlattenCovered(patch, *selection);
  if (!ProvablyLessEqual(mask->size(), data->dim(selection->axis))) return nullptr;
  return patch.Gather(data, positions, selection->axis);
}

Outcome FoldThreshold(const Node& topk, Patch& patch) {
  const Value* selected = topk.input(0);
  if (selected->producer == nullptr || !IsFloat(selected->type())) return NoMatch();
  const std::optional<Selection> selection = AsSelection(*selected->producer, patch.dims());
  if (!selection || selected->rank() != 1) return NoMatch();
  const bool largest = topk.Flag("largest", true);
  const std::optional<Threshold> threshold = ThresholdOf(selection->mask, selection->data, largest);
  if (!threshold) return patch.Refuse("the mask is not a threshold on the scores themselves");
  const bool is_coarse = RunsInLowPrecision(patch.model());
  if (is_coarse && (!threshold->is_strict || threshold->value->size() != 1)) {
    return patch.Refuse("in low precision, only one strict threshold can mask the scores");
  }
  if (!topk.Flag("sorted", true)) return patch.Refuse("the TopK is not sorted");
  const std::optional<std::vector<Dim>> k = KnownContents(*topk.input(1));
  const std::optional<int64_t> cap =
      k && k->size() == 1 ? CapOf(k->front(), selected->dim(0)) : std::nullopt;
  if (!cap) return patch.Refuse("K is not the lesser of a constant and the count");
  for (const Node* user : UsersOf(selected)) {
    const bool is_gather = user->op == Op::kGather && user->input(1) == topk.output(1);
    if (user != &topk && !is_gather && user->op != Op::kShape && user->op != Op::kSize) {
      return patch.Refuse("%s needs the selected scores anyway", user->Describe());
    }
  }

  const Value* scores = patch.Reshape(selection->data, {-1});
  const Value* worst =
      is_coarse ? patch.Reshape(threshold->value, {1})
                : patch.Scalar(scores->type(), largest ? -Bounds::kInfinity : Bounds::kInfinity);
  const Value* condition = FlatCondition(patch, selection->mask);
  const Value* masked = patch.Where(condition, scores, worst);
  const Value* fixed_k = patch.IntList({*cap});
  if (!ProvablyLessEqual(*cap, scores->dim(0)))
    fixed_k = patch.Min(fixed_k, patch.Add(Op::kShape, {scores}));
  const Node& best = patch.Clone(topk, {masked, fixed_k});
  // Quantizing may round the threshold up in one tensor and not in the other.
  const Value* is_real =
      is_coarse ? patch.Gather(condition, best.output(1))
                : patch.Add(largest ? Op::kGreater : Op::kLess, {best.output(0), worst});
  const auto real = [&](const Value* rows) {
    return patch.Add(Op::kCompress, {rows, is_real}, {{"axis", 0}});
  };

  const Value* positions = real(best.output(1));
  for (const Node* user : UsersOf(topk.output(1))) {
    const Value* gathered = user->input(1) == topk.output(1)
                                ? Regather(patch, *user, selection->mask, positions)
                                : nullptr;
    if (gathered == nullptr) {
      return patch.Refuse("%s needs positions among the selected rows", user->Describe());
    }
    patch.Replace(*user, gathered);
  }
  return patch.Replace(topk, real(best.output(0)));
}

}  // namespace

Rule TopKOfMaskedScores() {
  return {"threshold-topk",
          "A threshold followed by TopK becomes a TopK of the masked scores",
          {Op::kTopK},
          FoldThreshold};
}

}  // namespace onnxfold
