// NonMaxSuppression as a Loop of a fixed number of greedy steps, for all batches and classes at
// once.
//
// The boxes are sorted by score beforehand, so each step takes the first that is still live. The
// arithmetic is ONNX Runtime's, operation for operation, so that an overlap at the threshold falls
// on the same side.
#include <algorithm>

#include "ops/contents.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

// One group is one class of one batch.
struct Candidates {
  const Value* order;    // int64[groups, boxes]: the places of the boxes, best first.
  const Value* live;     // float[groups, boxes]: 1 for a box that may be selected.
  const Value* corners;  // float[4, groups, boxes]: minus the two lower ends, then the two upper.
  const Value* areas;    // float[groups, boxes]
};

std::pair<const Value*, const Value*> Halves(Builder& b, const Value* x) {
  const int64_t half = x->dim(0).constant() / 2;
  const Node& split = b.AddNode(Op::kSplit, {x, b.IntList({half, half})}, {}, 2);
  return {split.output(0), split.output(1)};
}

// With the lower ends negated, one Min intersects two boxes, and a sum gives the sides.
const Value* SidesOf(Builder& b, const Value* corners) {
  const auto [lower, upper] = Halves(b, corners);
  return b.Add(Op::kAdd, {lower, upper});
}

const Value* AreaOf(Builder& b, const Value* sides) {
  const auto [height, width] = Halves(b, sides);
  return b.Add(Op::kMul, {height, width});
}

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
  return site.b.Squeeze(site.inputs[input].value, AxesBetween(0, site.inputs[input].rank()));
}

Candidates SortCandidates(Site& site) {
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
  const Value* order =
      b.AddNode(Op::kTopK, {b.Reshape(keys, {groups, boxes}), b.IntList({boxes})}, {}, 2).output(1);

  const Value* live = Expanded(b, b.Scalar(DType::kFloat, 1), {groups, boxes});
  if (eligible != nullptr) {
    const Value* flags = Expanded(b, b.Cast(eligible, DType::kFloat), DimsOf(scores.value));
    live = b.Add(Op::kGatherElements, {b.Reshape(flags, {groups, boxes}), order}, {{"axis", 1}});
  }
  Ints first_boxes(groups);
  for (int64_t group = 0; group < groups; ++group)
    first_boxes[group] = group / scores.size(1) * boxes;
  const Value* places =
      batches > 1 ? Plus(b, order, Along(b, b.IntList(first_boxes), 0, 2)) : order;
  const Value* sorted = b.Gather(b.Reshape(site.inputs[0].value, {batches * boxes, 4}), places);
  const Value* corners =
      CornersOf(b, b.Transpose(sorted, {2, 0, 1}), site.node.Flag("center_point_box"));
  return {order, live, corners, b.Reshape(AreaOf(b, SidesOf(b, corners)), {groups, boxes})};
}

// Whether boxes overlap by more than the threshold. The operands broadcast, and the corners have
// their axis of four in front.
const Value* Overlap(Builder& b, const Value* corners, const Value* areas,
                     const Value* other_corners, const Value* other_areas, const Value* threshold) {
  const Value* sides = b.Add(Op::kRelu, {SidesOf(b, b.Min(corners, other_corners))});
  const Value* common = b.Squeeze(AreaOf(b, sides), {0});
  const Value* either = b.Add(Op::kSub, {b.Add(Op::kAdd, {areas, other_areas}), common});
  return b.Add(Op::kGreater, {b.Add(Op::kDiv, {common, either}), threshold});
}

// bool[groups * boxes, boxes]: which boxes of its group each box suppresses, itself included.
const Value* SuppressionTable(Builder& b, const Candidates& candidates, const Value* threshold) {
  const int64_t boxes = candidates.order->dim(1).constant();
  const Value* overlaps =
      Overlap(b, b.Unsqueeze(candidates.corners, {3}), b.Unsqueeze(candidates.areas, {2}),
              b.Unsqueeze(candidates.corners, {2}), b.Unsqueeze(candidates.areas, {1}), threshold);
  const Value* is_itself = b.Add(Op::kEqual, {Along(b, Iota(b, boxes), 0, 2), Iota(b, boxes)});
  return b.Reshape(b.Add(Op::kOr, {overlaps, is_itself}), {-1, boxes});
}

// Gives int64[steps, groups] of positions among the candidates, which are 0 once none is live.
const Value* SelectGreedily(Builder& outer, const Candidates& candidates, const Value* threshold,
                            int64_t steps) {
  // The small operators of one step cost about as much as this many entries of the table.
  constexpr int64_t kEntriesPerStep = 2000;
  const int64_t groups = candidates.order->dim(0).constant();
  const int64_t boxes = candidates.order->dim(1).constant();
  const bool has_table = groups * boxes <= kEntriesPerStep * steps / boxes;
  const Ints step_dims = has_table ? Ints{groups} : Ints{groups, 1};
  const Value* offsets =
      groups > 1 ? outer.Reshape(Times(outer, Iota(outer, groups), outer.Int(boxes)), step_dims)
                 : nullptr;

  Model& model = outer.model();
  const Graph& body = model.NewGraph("greedy_step");
  Builder b(model, body, 0);
  model.AddInput(body, "step", {.type = DType::kInt64, .shape = Shape{}});
  const Value* again = model.AddInput(body, "again", {.type = DType::kBool, .shape = Shape{}});
  const Value* live =
      model.AddInput(body, "live", {.type = DType::kFloat, .shape = Shape{groups, boxes}});
  const Value* best = b.Add(Op::kArgMax, {live}, {{"axis", 1}, {"keepdims", has_table ? 0 : 1}});
  const Value* flat_best = Plus(b, offsets, best);
  const Value* dead = Zero(b, DType::kFloat);
  if (has_table) {
    live = b.Where(b.Gather(SuppressionTable(outer, candidates, threshold), flat_best), dead, live);
  } else {
    const Value* corners = b.Gather(outer.Reshape(candidates.corners, {4, -1}), flat_best, 1);
    const Value* area = b.Gather(outer.Reshape(candidates.areas, {-1}), flat_best);
    live = b.Where(Overlap(b, candidates.corners, candidates.areas, corners, area, threshold), dead,
                   live);
    // A box without area does not overlap even itself.
    live =
        b.Add(Op::kScatterElements, {live, best, Expanded(outer, dead, step_dims)}, {{"axis", 1}});
  }
  b.Attach();
  model.AddOutput(body, {"again"}, again);
  model.AddOutput(body, {"still_live"}, live);
  model.AddOutput(body, {"best"}, best);
  const Node& loop =
      outer.AddNode(Op::kLoop, {outer.Int(steps), outer.Scalar(DType::kBool, 1), candidates.live},
                    {{"body", &body}}, 2);
  return outer.Reshape(loop.output(1), {steps, groups});
}

// The number of each row of an axis, spread over [batches, classes, steps, 1].
const Value* RowNumbers(Builder& b, const Padded& scores, int axis, const Ints& dims) {
  Rows* rows = scores.axes[axis];
  return Expanded(
      b, Along(b, rows != nullptr ? rows->Ranks() : Iota(b, scores.size(axis)), axis, 4), dims);
}

}  // namespace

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
  const int64_t groups = scores.size(0) * scores.size(1);
  const Dim extent = site.extent(0);
  const Dim limit = site.signature.Contents(2).at(0);
  // One step more than the user allows shows whether there was more to select.
  const int64_t spare = site.scope.lowering().limits.Affect(extent) ? 1 : 0;
  const int64_t steps = std::min(
      {scores.size(2), std::max<int64_t>(limit.range().hi, 1), site.scope.Bound(extent) + spare});

  const Candidates candidates = SortCandidates(site);
  const Value* iou_threshold = ScalarOperand(site, 3);
  const Value* picks =
      SelectGreedily(b, candidates, iou_threshold ? iou_threshold : Zero(b, DType::kFloat), steps);
  picks = groups > 1 ? b.Transpose(picks, {1, 0}) : b.Reshape(picks, {1, steps});
  // Only the first step can really take position 0.
  const Value* takes_first =
      b.Add(Op::kAnd, {b.Add(Op::kEqual, {Iota(b, steps), b.Int(0)}),
                       b.Cast(b.Slice(candidates.live, {1, 0, 1}), DType::kBool)});
  const Value* valid = b.Add(Op::kOr, {b.Add(Op::kGreater, {picks, b.Int(0)}), takes_first});
  if (limit.range().lo < steps) {
    valid = b.Add(Op::kAnd, {valid, b.Add(Op::kLess, {Iota(b, steps), site.scope.Count(limit)})});
  }
  const Value* chosen = b.Add(Op::kGatherElements, {candidates.order, picks}, {{"axis", 1}});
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
