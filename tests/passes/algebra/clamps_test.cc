#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(MergeClamps, MakesClipOfMinAndMax) {
  ExpectRewrite("merge-clamps", R"(
    g (float[N] x) => (float[N] y)
    <float zero = {0}, float one = {1}> {
      a = Max(zero, x)
      y = Min(a, one)
    })",
                R"(
    g (float[N] x) => (float[N] y)
    <float zero = {0}, float one = {1}> {
      y = Clip(x, zero, one)
    })");
}

TEST(MergeClamps, MergesReluWithOpenClip) {
  ExpectRewrite("merge-clamps", R"(
    g (float[N] x) => (float[N] y)
    <float zero = {0}, float one = {1}> {
      a = Relu(x)
      y = Clip(a, , one)
    })",
                R"(
    g (float[N] x) => (float[N] y)
    <float zero = {0}, float one = {1}> {
      y = Clip(x, zero, one)
    })");
}

TEST(MergeClamps, MergesDisjointRanges) {
  ExpectRewrite("merge-clamps", R"(
    g (float[N] x) => (float[N] y)
    <float lo = {-2}, float hi = {-1}> {
      a = Clip(x, lo, hi)
      y = Relu(a)
    })",
                R"(
    g (float[N] x) => (float[N] y)
    <float zero = {0}> {
      y = Clip(x, zero, zero)
    })");
}

TEST(MergeClamps, RemovesSecondRelu) {
  ExpectRewrite("merge-clamps", R"(
    g (float[N] x) => (float[N] y) {
      a = Relu(x)
      y = Relu(a)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Relu(x)
    })");
}

TEST(MergeClamps, RefusesSharedValue) {
  ExpectRefusal("merge-clamps", "other uses", R"(
    g (float[N] x) => (float[N] y, float[N] a)
    <float zero = {0}, float one = {1}> {
      a = Relu(x)
      y = Min(a, one)
    })");
}

}  // namespace
}  // namespace onnxfold
