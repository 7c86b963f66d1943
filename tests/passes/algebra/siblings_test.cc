#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(MergeSiblingLayers, MergesProjections) {
  ExpectRewrite("merge-sibling-layers", R"(
    g (float[B,S,2] x) => (float[B,S,1] q, float[B,S,1] k, float[B,S,2] y)
    <float[2,1] u = {1, 2}, float[2,1] v = {3, 4}, float[2,2] w = {5, 6, 7, 8},
     float[1] b = {9}> {
      p = MatMul(x, u)
      q = Add(p, b)
      k = MatMul(x, v)
      y = MatMul(x, w)
    })",
                R"(
    g (float[B,S,2] x) => (float[B,S,1] q, float[B,S,1] k, float[B,S,2] y)
    <float[2,4] w = {1, 3, 5, 6, 2, 4, 7, 8}, float[4] b = {9, 0, 0, 0},
     int64[3] sizes = {1, 1, 2}> {
      p = MatMul(x, w)
      a = Add(p, b)
      q, k, y = Split<axis = 2>(a, sizes)
    })");
}

TEST(MergeSiblingLayers, MergesHeadsOfDetector) {
  ExpectRewrite("merge-sibling-layers", R"(
    g (float[N,1,3] x) => (float[N,1,3] a, float[N,1,3] b, float[N,1,3] c)
    <float[1,1,1] u = {1}, float[1,1,1] v = {2}, float[1,1,1] w = {3}> {
      a = Conv(x, u)
      b = Conv(x, v)
      c = Conv(x, w)
    })",
                R"(
    g (float[N,1,3] x) => (float[N,1,3] a, float[N,1,3] b, float[N,1,3] c)
    <float[3,1,1] w = {1, 2, 3}, int64[3] sizes = {1, 1, 1}> {
      p = Conv(x, w)
      a, b, c = Split<axis = 1>(p, sizes)
    })");
}

TEST(MergeSiblingLayers, LeavesConvWithItsActivation) {
  ExpectRefusal("merge-sibling-layers", "take the place", R"(
    g (float[N,1,3] x) => (float[N,1,3] a, float[N,1,3] b, float[N,1,3] c)
    <float[1,1,1] u = {1}, float[1,1,1] v = {2}, float[1,1,1] w = {3}> {
      a = Conv(x, u)
      b = Conv(x, v)
      p = Conv(x, w)
      c = Relu(p)
    })");
}

}  // namespace
}  // namespace onnxfold
