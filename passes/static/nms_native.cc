// NonMaxSuppression kept as the operator, for runtimes that pad its result and drop the count.
//
// Boxes without area overlap nothing. Enough of them, ranked behind the real ones, make every group
// give all its rows, and a row is valid if it names a real box.
#include "passes/static/nms.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

// Falling from 4 to 2. With these as scores, the result depends neither on the order of ties nor on
// how the threshold is compared. Rounded to 8 or 16 bits they still lie well above the sentinels.
const Value* RankScores(Builder& b, int64_t boxes) {
  std::vector<double> scores(boxes);
  for (int64_t i = 0; i < boxes; ++i) {
    scores[i] = 4 - 2 * static_cast<double>(i) / static_cast<double>(boxes);
  }
  return b.Constant(Tensor::FromDoubles(DType::kFloat, {boxes}, scores));
}

}  // namespace

Picks SelectNatively(Builder& b, const Candidates& candidates, const Value* threshold,
                     int64_t steps) {
  const int64_t groups = candidates.groups();
  const int64_t count = candidates.boxes();
  const auto filled = [&](double number, const Ints& dims) {
    return Expanded(b, b.Scalar(DType::kFloat, number), dims);
  };
  const auto [minus_lower, upper] = Halves(b, candidates.corners);
  const Value* lower = b.Add(Op::kNeg, {minus_lower});
  // A box given by its center and a negative side has no area, and must not be turned around.
  const Value* boxes = b.Transpose(b.Concat({lower, b.Max(lower, upper)}, 0), {1, 2, 0});
  const Value* scores = b.Unsqueeze(b.Add(Op::kMul, {candidates.live, RankScores(b, count)}), {1});
  const Value* rows =
      b.Add(Op::kNonMaxSuppression, {b.Concat({boxes, filled(0, {groups, steps, 4})}, 1),
                                     b.Concat({scores, filled(1, {groups, 1, steps})}, 2),
                                     b.IntList({steps}), threshold, b.Scalar(DType::kFloat, 0.5)});
  // A Gather, because the runtime's buffer may be longer.
  rows = b.Gather(rows, b.Reshape(Iota(b, groups * steps), {groups, steps}));
  const Value* picks = b.Gather(rows, b.Int(2), 2);
  return {Clamped(b, picks, 0, count - 1), b.Add(Op::kLess, {picks, b.Int(count)})};
}

}  // namespace onnxfold
