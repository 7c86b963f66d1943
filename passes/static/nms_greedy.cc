// NonMaxSuppression as a fixed number of greedy steps, for all groups at once.
//
// The arithmetic is ONNX Runtime's, operation for operation, so that an overlap at the threshold
// falls on the same side.
#include "absl/strings/str_format.h"
#include "passes/static/nms.h"
#include "passes/static/scope.h"
#include "passes/static/tensors.h"
#include "rewrite/rounding.h"

namespace onnxfold {
namespace {

// With the lower ends negated, one Min intersects two boxes, and a sum gives the sides.
const Value* SidesOf(Builder& b, const Value* corners) {
  const auto [lower, upper] = Halves(b, corners);
  return b.Add(Op::kAdd, {lower, upper});
}

const Value* AreaOf(Builder& b, const Value* sides) {
  const auto [height, width] = Halves(b, sides);
  return b.Add(Op::kMul, {height, width});
}

// Whether boxes overlap by more than the threshold. The operands broadcast, and the corners have
// their axis of four in front.
const Value* Overlap(Builder& b, const Value* corners, const Value* areas,
                     const Value* other_corners, const Value* other_areas, const Value* threshold) {
  const Value* sides = b.Add(Op::kRelu, {SidesOf(b, b.Min(corners, other_corners))});
  const Value* both = b.Add(Op::kAdd, {areas, other_areas});
  const Value* common = b.Reshape(AreaOf(b, sides), DimsOf(both));
  const Value* either = b.Add(Op::kSub, {both, common});
  if (RunsInLowPrecision(b.model())) {  // Two boxes without area would give NaN.
    const Value* intersects = b.Add(Op::kGreater, {common, Zero(b, DType::kFloat)});
    either = b.Where(intersects, either, b.Scalar(DType::kFloat, 1));
  }
  return b.Add(Op::kGreater, {b.Add(Op::kDiv, {common, either}), threshold});
}

// Two areas of 181 by 181 overflow fp16. A power of two changes no ratio, not even its last digit.
Candidates WithAreasForLowPrecision(Builder& b, Candidates candidates) {
  if (!RunsInLowPrecision(b.model())) return candidates;
  const auto number = [&](double value) { return b.Scalar(DType::kFloat, value); };
  const Value* longest = b.Reduce(Op::kReduceMax, SidesOf(b, candidates.corners), {});
  const Value* scale =
      b.Where(b.Add(Op::kGreater, {longest, number(128)}), number(0x1p-6), number(1));
  candidates.corners = b.Add(Op::kMul, {candidates.corners, scale});
  return candidates;
}

class Greedy {
 public:
  Greedy(Builder& outer, const Candidates& candidates, const Value* threshold, bool has_table)
      : outer_(outer),
        candidates_(candidates),
        threshold_(threshold),
        groups_(candidates.groups()),
        boxes_(candidates.boxes()),
        areas_(outer.Reshape(AreaOf(outer, SidesOf(outer, candidates.corners)), {groups_, boxes_})),
        table_(has_table ? SuppressionTable() : nullptr),
        step_dims_(has_table ? Ints{groups_} : Ints{groups_, 1}) {
    if (groups_ > 1) {
      offsets_ = outer.Reshape(Times(outer, Iota(outer, groups_), outer.Int(boxes_)), step_dims_);
    }
    if (candidates.scores != nullptr) {
      lowest_scores_ = outer.Reduce(Op::kReduceMin, candidates.scores, {1}, true);
      numbers_ = Iota(outer, boxes_);
    }
    if (!has_table) {
      flat_corners_ = outer.Reshape(candidates.corners, {4, -1});
      flat_areas_ = outer.Reshape(areas_, {-1});
      dead_column_ = Expanded(outer, Zero(outer, DType::kFloat), step_dims_);
    }
  }

  // Takes the best live box of each group, and kills it and those that it overlaps.
  const Value* Step(Builder& b, const Value*& live) const {
    const Value* pick = Pick(b, live);
    const Value* best = candidates_.scores != nullptr ? b.Min(pick, b.Int(boxes_ - 1)) : pick;
    const Value* flat_best = Plus(b, offsets_, best);
    const Value* dead = Zero(b, DType::kFloat);
    if (table_ != nullptr) {
      live = b.Where(b.Gather(table_, flat_best), dead, live);
      return pick;
    }
    const Value* overlaps =
        Overlap(b, candidates_.corners, areas_, b.Gather(flat_corners_, flat_best, 1),
                b.Gather(flat_areas_, flat_best), threshold_);
    // A box without area does not overlap even itself.
    live = b.Add(Op::kScatterElements, {b.Where(overlaps, dead, live), best, dead_column_},
                 {{"axis", 1}});
    return pick;
  }

  // From int64[steps, groups] of what Step gave.
  Picks Interpret(const Value* picks) const {
    Builder& b = outer_;
    const int64_t steps = picks->dim(0).constant();
    picks = groups_ > 1 ? b.Transpose(picks, {1, 0}) : b.Reshape(picks, {1, steps});
    if (candidates_.scores != nullptr) {
      return {Clamped(b, picks, 0, boxes_ - 1), b.Add(Op::kLess, {picks, b.Int(boxes_)})};
    }
    // Only the first step can really take position 0.
    const Value* takes_first =
        b.Add(Op::kAnd, {b.Add(Op::kEqual, {Iota(b, steps), b.Int(0)}),
                         b.Cast(b.Slice(candidates_.live, {1, 0, 1}), DType::kBool)});
    return {picks, b.Add(Op::kOr, {b.Add(Op::kGreater, {picks, b.Int(0)}), takes_first})};
  }

 private:
  // Once no box is live, this is 0 among sorted boxes, and one past the end among others.
  const Value* Pick(Builder& b, const Value* live) const {
    const bool keeps_axis = table_ == nullptr;
    if (candidates_.scores == nullptr) {
      return b.Add(Op::kArgMax, {live}, {{"axis", 1}, {"keepdims", keeps_axis ? 1 : 0}});
    }
    const Value* is_live = b.Cast(live, DType::kBool);
    const Value* best_score =
        b.Reduce(Op::kReduceMax, b.Where(is_live, candidates_.scores, lowest_scores_), {1}, true);
    const Value* is_best =
        b.Add(Op::kAnd, {is_live, b.Add(Op::kEqual, {candidates_.scores, best_score})});
    return b.Reduce(Op::kReduceMin, b.Where(is_best, numbers_, b.Int(boxes_)), {1}, keeps_axis);
  }

  // bool[groups * boxes, boxes]: which boxes of its group each box suppresses, itself included.
  const Value* SuppressionTable() const {
    Builder& b = outer_;
    // At rank 3, because onnx2tf takes the same at rank 4 for two layouts of one image.
    const Value* corners = candidates_.corners;
    const Value* overlaps =
        Overlap(b, b.Reshape(corners, {4 * groups_, boxes_, 1}), b.Unsqueeze(areas_, {2}),
                b.Reshape(corners, {4 * groups_, 1, boxes_}), b.Unsqueeze(areas_, {1}), threshold_);
    const Value* is_itself = b.Add(Op::kEqual, {Along(b, Iota(b, boxes_), 0, 2), Iota(b, boxes_)});
    return b.Reshape(b.Add(Op::kOr, {overlaps, is_itself}), {-1, boxes_});
  }

  Builder& outer_;
  Candidates candidates_;
  const Value* threshold_;
  int64_t groups_;
  int64_t boxes_;
  const Value* areas_;
  const Value* table_;
  Ints step_dims_;
  // What every step needs is built once, in the outer graph.
  const Value* offsets_ = nullptr;
  const Value* lowest_scores_ = nullptr;
  const Value* numbers_ = nullptr;
  const Value* flat_corners_ = nullptr;
  const Value* flat_areas_ = nullptr;
  const Value* dead_column_ = nullptr;
};

const Value* StepsInLoop(Builder& outer, const Greedy& greedy, const Value* live, int64_t steps) {
  Model& model = outer.model();
  const Graph& body = model.NewGraph("greedy_step");
  Builder b(model, body, 0);
  model.AddInput(body, "step", {.type = DType::kInt64, .shape = Shape{}});
  const Value* again = model.AddInput(body, "again", {.type = DType::kBool, .shape = Shape{}});
  const Value* carried =
      model.AddInput(body, "live", {.type = DType::kFloat, .shape = live->shape()});
  const Value* pick = greedy.Step(b, carried);
  b.Attach();
  // Under another name, so that the writer adds an Identity, without which OpenVINO fails.
  model.AddOutput(body, {"once_more"}, again);
  model.AddOutput(body, {"still_live"}, carried);
  model.AddOutput(body, {"best"}, pick);
  return outer
      .AddNode(Op::kLoop, {outer.Int(steps), outer.Scalar(DType::kBool, 1), live},
               {{"body", &body}}, 2)
      .output(1);
}

const Value* StepsWrittenOut(Builder& b, const Greedy& greedy, const Value* live, int64_t steps) {
  constexpr int64_t kMostSteps = 5000;
  if (steps > kMostSteps) {
    throw Obstacle(absl::StrFormat(
        "would be written out in %d steps, and the limit is %d: bound its rows with --max-rows",
        steps, kMostSteps));
  }
  Values picks;
  while (std::ssize(picks) < steps) picks.push_back(greedy.Step(b, live));
  return b.Concat(picks, 0);
}

}  // namespace

Picks SelectGreedily(Builder& b, const Candidates& candidates, const Value* threshold,
                     int64_t steps, bool in_loop) {
  // The small operators of one step cost about as much as this many entries of the table. Written
  // out, they also cost a converter's time.
  const int64_t entries_per_step = in_loop ? 2000 : 50'000;
  const int64_t rows = candidates.groups() * candidates.boxes();
  const Greedy greedy(b, WithAreasForLowPrecision(b, candidates), threshold,
                      rows <= entries_per_step * steps / candidates.boxes());
  const Value* picks = (in_loop ? StepsInLoop : StepsWrittenOut)(b, greedy, candidates.live, steps);
  return greedy.Interpret(b.Reshape(picks, {steps, candidates.groups()}));
}

}  // namespace onnxfold
