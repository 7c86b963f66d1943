#include <cmath>

#include "absl/strings/str_replace.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

constexpr const char* kRule = "threshold-topk";

// The three best scores that pass a test, with their boxes.
std::string BestOf(std::string_view test, std::string_view result = "Gather(kept, order)") {
  return absl::StrReplaceAll(R"(
    g (float[6] x, float[6,2] boxes, float t) => (float[?] best, float[?,2] y) <int64[1] three = {3}> {
      m = $test
      scores = Compress<axis = 0>(x, m)
      kept = Compress<axis = 0>(boxes, m)
      n = Shape(scores)
      k = Min(three, n)
      best, order = TopK(scores, k)
      y = $result
    })",
                             {{"$test", test}, {"$result", result}});
}

TEST(ThresholdTopK, MasksTheScoresSoThatNanTakesNoPlace) {
  const char* after = R"(
    g (float[6] x, float[6,2] boxes, float t) => (float[?] best, float[?,2] y)
      <int64[1] three = {3}, float worst = {-inf}> {
      m = Greater(x, t)
      masked = Where(m, x, worst)
      top, places = TopK(masked, three)
      real = Greater(top, worst)
      best = Compress<axis = 0>(top, real)
      order = Compress<axis = 0>(places, real)
      y = Gather<axis = 0>(boxes, order)
    })";
  ExpectRewrite(kRule, BestOf("Greater(x, t)"), after);
  ExpectRewrite(
      kRule, BestOf("Greater(x, t)"), after,
      {.trials = {.inputs = {{"x", Floats({6}, {NAN, 1, -INFINITY, 1, INFINITY, NAN})}}}});
}

TEST(ThresholdTopK, RefusesAThresholdThatMayLetTheWorstValuePass) {
  ExpectRefusal(kRule, "not a threshold", BestOf("GreaterOrEqual(x, t)"));
  ExpectRefusal(kRule, "not a threshold", BestOf("Less(x, t)"));
}

TEST(ThresholdTopK, RefusesWhenThePositionsAreObserved) {
  ExpectRefusal(kRule, "needs positions among the selected rows",
                BestOf("Greater(x, t)", "Gather(boxes, order)"));
}

}  // namespace
}  // namespace onnxfold
