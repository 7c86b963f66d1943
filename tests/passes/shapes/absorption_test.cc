#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

constexpr std::string_view kRule = "absorb-reshape-in-reduce";

TEST(AbsorbReshapeInReduce, KeepsDimsInPlaceOfUnsqueeze) {
  ExpectRewrite(kRule, R"(
    g (float[B,3,4] x) => (float[B,1,4] y) {
      sum = ReduceSum<axes = [1], keepdims = 0>(x)
      y = Unsqueeze<axes = [1]>(sum)
    })",
                R"(
    g (float[B,3,4] x) => (float[B,1,4] y) { y = ReduceSum<axes = [1], keepdims = 1>(x) })",
                {.opset = 11});
}

TEST(AbsorbReshapeInReduce, DropsDimsInPlaceOfSqueeze) {
  ExpectRewrite(kRule, R"(
    g (float[2,3] x) => (int64[2] y) <int64[1] last = {-1}> {
      best = ArgMax<axis = -1>(x)
      y = Squeeze(best, last)
    })",
                "g (float[2,3] x) => (int64[2] y) { y = ArgMax<axis = 1, keepdims = 0>(x) }");
}

TEST(AbsorbReshapeInReduce, KeepsAnUnsqueezeOfAnotherAxis) {
  ExpectUnchanged(kRule, R"(
    g (float[2,3] x) => (float[1,2] y) <int64[1] zero = {0}, int64[1] one = {1}> {
      sum = ReduceSum<keepdims = 0>(x, one)
      y = Unsqueeze(sum, zero)
    })");
}

TEST(AbsorbReshapeInReduce, RefusesASharedReduction) {
  ExpectRefusal(kRule, "run again", R"(
    g (float[2,3] x) => (float[2] sum, float[2,1] y) <int64[1] one = {1}> {
      sum = ReduceSum<keepdims = 0>(x, one)
      y = Unsqueeze(sum, one)
    })");
}

}  // namespace
}  // namespace onnxfold
