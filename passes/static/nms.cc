// NonMaxSuppression with a fixed number of rows for each class.
#include "passes/static/nms.h"

#include <algorithm>

#include "passes/static/forms.h"
#include "passes/static/ordering.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

// From float[4, ...] in either of the operator's formats.
const Value* CornersOf(Builder& b, const Value* boxes, bool has_centers) {
  const auto [first, second] = Halves(b, boxes);
  const Value* half = has_centers ? b.Add(Op::kDiv, {second, b.Scalar(DType::kFloat, 2)}) : nullptr;
  const Value* lower = has_centers ? b.Add(Op::kSub, {first, half}) : b.Min(first, second);
  const Value* upper = has_centers ? b.Add(Op::kAdd, {first, half}) : b.Max(first, second);
  return b.Concat({b.Add(Op::kNeg, {lower}), upper}, 0);
}

const Value* ScalarOperand(Site& site, int input) {
  if (site.node.input(input) == nullptr) return nullptr;
  return AsScalar(site.b, site.inputs[input].value);
}

// Low precision would not hold the keys for that.
bool BreaksTies(const Builder& b, int64_t boxes) {
  return !HasStableTies(b, Op::kTopK) && CanBreakTies(b, boxes) && !TargetOf(b).low_precision;
}

// Sorting once makes each step cheaper, but needs a TopK that takes every box.
Candidates CandidatesOf(Site& site, bool sorts) {
  Builder& b = site.b;
  const Padded& scores = site.inputs[1];
  const int64_t batches = scores.size(0);
  const int64_t boxes = scores.size(2);
  const int64_t groups = batches * scores.size(1);
  const Value* eligible = ValidPlaces(b, scores);
  if (const Value* threshold = ScalarOperand(site, 4)) {
    const Value* passes = b.Add(Op::kGreater, {scores.value, threshold});
    eligible = eligible != nullptr ? b.Add(Op::kAnd, {eligible, passes}) : passes;
  }
  // Those that are not eligible may end up anywhere, but must not be NaN, which breaks a sort.
  const Value* keys =
      eligible != nullptr ? b.Where(eligible, scores.value, Zero(b, DType::kFloat)) : scores.value;
  keys = b.Reshape(keys, {groups, boxes});
  const Value* order = sorts ? StableOrder(b, keys, true, BreaksTies(b, boxes)) : nullptr;

  const Value* live = Expanded(b, b.Scalar(DType::kFloat, 1), {groups, boxes});
  if (eligible != nullptr) {
    live = Expanded(b, b.Cast(eligible, DType::kFloat), DimsOf(scores.value));
    live = b.Reshape(live, {groups, boxes});
    if (sorts) live = b.Add(Op::kGatherElements, {live, order}, {{"axis", 1}});
  }
  const Value* coordinates = site.inputs[0].value;
  if (sorts) {
    Ints first_boxes(groups);
    for (int64_t group = 0; group < groups; ++group) {
      first_boxes[group] = group / scores.size(1) * boxes;
    }
    const Value* places =
        batches > 1 ? Plus(b, order, Along(b, b.IntList(first_boxes), 0, 2)) : order;
    coordinates = b.Gather(b.Reshape(coordinates, {batches * boxes, 4}), places);
  } else {
    coordinates = Expanded(b, b.Unsqueeze(coordinates, {1}), {batches, scores.size(1), boxes, 4});
    coordinates = b.Reshape(coordinates, {groups, boxes, 4});
  }
  return {order, sorts ? nullptr : keys, live,
          CornersOf(b, b.Transpose(coordinates, {2, 0, 1}), site.node.Flag("center_point_box"))};
}

// With the positions among the operator's own boxes.
Picks Select(Site& site, int64_t steps) {
  Builder& b = site.b;
  const int64_t boxes = site.inputs[1].size(2);
  const Target::Nms form = NmsFor(b, boxes, steps);
  const bool is_native = form == Target::Nms::kNative;
  const bool keeps_ties =
      (HasStableTies(b, Op::kTopK) || BreaksTies(b, boxes)) && HasStableTies(b, Op::kArgMax);
  const Candidates candidates = CandidatesOf(site, is_native || (CanSort(b, boxes) && keeps_ties));
  const Value* threshold = ScalarOperand(site, 3);
  if (threshold == nullptr) threshold = Zero(b, DType::kFloat);
  Picks picks = is_native
                    ? SelectNatively(b, candidates, threshold, steps)
                    : SelectGreedily(b, candidates, threshold, steps, form == Target::Nms::kLoop);
  if (candidates.order != nullptr) {
    picks.positions =
        b.Add(Op::kGatherElements, {candidates.order, picks.positions}, {{"axis", 1}});
  }
  return picks;
}

// The number of each row of an axis, spread over [batches, classes, steps, 1].
const Value* RowNumbers(Builder& b, const Padded& scores, int axis, const Ints& dims) {
  Rows* rows = scores.axes[axis];
  return Expanded(
      b, Along(b, rows != nullptr ? rows->Ranks() : Iota(b, scores.size(axis)), axis, 4), dims);
}

}  // namespace

std::pair<const Value*, const Value*> Halves(Builder& b, const Value* x) {
  const int64_t half = x->dim(0).constant() / 2;
  const Node& split = b.AddNode(Op::kSplit, {x, b.IntList({half, half})}, {}, 2);
  return {split.output(0), split.output(1)};
}

void LowerNonMaxSuppression(Site& site) {
  Builder& b = site.b;
  for (const auto& [of_boxes, of_scores] : {std::pair(0, 0), std::pair(1, 2)}) {
    const Dim extent = site.node.input(0)->dim(of_boxes);
    site.Unify({{0, of_boxes}, {1, of_scores}},
               extent.is_constant() ? extent : site.node.input(1)->dim(of_scores));
  }
  if (const Rows* rows = site.inputs[1].axes[2];
      rows != nullptr && rows->bound() * 2 <= rows->size()) {
    site.Compact({0, 1});
    site.Compact({1, 2});
  }
  const Padded& scores = site.inputs[1];
  const int64_t groups = (Dim(scores.size(0)) * scores.size(1)).constant();
  // The lowering writes a constant with an element for each.
  constexpr int64_t kMostBoxesOrClasses = int64_t{1} << 24;
  if (std::max(groups, scores.size(2)) > kMostBoxesOrClasses) {
    throw Obstacle(
        absl::StrFormat("has more boxes or classes than the limit of %d", kMostBoxesOrClasses));
  }
  const Dim extent = site.extent(0);
  const Dim limit = site.signature.Contents(2).at(0);
  // One step more than the user allows shows whether there was more to select.
  const int64_t spare = site.scope.lowering().limits.Affect(extent) ? 1 : 0;
  const int64_t steps = std::min(
      {scores.size(2), std::max<int64_t>(limit.range().hi, 1), site.scope.Bound(extent) + spare});

  auto [chosen, valid] = Select(site, steps);
  if (limit.range().lo < steps) {
    valid = b.Add(Op::kAnd, {valid, b.Add(Op::kLess, {Iota(b, steps), site.scope.Count(limit)})});
  }
  if (Rows* rows = scores.axes[2]; rows != nullptr && !rows->is_compact())
    chosen = b.Gather(rows->Ranks(), chosen);

  const Ints dims = {scores.size(0), scores.size(1), steps, 1};
  const Value* triples = b.Concat(
      {RowNumbers(b, scores, 0, dims), RowNumbers(b, scores, 1, dims), b.Reshape(chosen, dims)}, 3);
  Rows* rows = site.scope.Define({}, [&] {
    Rows::Description selected = site.scope.MaskedBy(extent, b.Reshape(valid, {groups * steps}));
    selected.is_compact = groups == 1;  // Once a step finds nothing, no later one does.
    return selected;
  });
  site.Bind({b.Reshape(triples, {groups * steps, 3}), {rows, nullptr}});
}

}  // namespace onnxfold
