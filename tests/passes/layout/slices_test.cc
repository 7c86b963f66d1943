#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(MergeSlices, DifferentAxes) {
  ExpectRewrite("merge-slices", R"(
    g (float[M,N] x) => (float[?,?] y) {
      a = Slice(x, #[-2], #[end], #[-1])
      y = Slice(a, #[1], #[-1], #[0])
    })"_onnx,
                R"(
    g (float[M,N] x) => (float[?,?] y) {
      y = Slice(x, #[1, -2], #[-1, end], #[0, 1])
    })"_onnx);
}

TEST(MergeSlices, SameFixedAxis) {
  ExpectRewrite("merge-slices", R"(
    g (float[2,12] x) => (float[2,3] y) {
      a = Slice(x, #[1], #[99], #[1], #[2])
      y = Slice(a, #[-1], #[front], #[-1], #[-2])
    })"_onnx,
                R"(
    g (float[2,12] x) => (float[2,3] y) {
      y = Slice(x, #[11], #[2], #[1], #[-4])
    })"_onnx);
}

TEST(MergeSlices, SameDynamicAxis) {
  ExpectRewrite("merge-slices", R"(
    g (float[N] x) => (float[?] y, float[?] z) {
      a = Slice(x, #[1], #[end], #[0], #[2])
      y = Slice(a, #[1], #[3])
      b = Slice(x, #[1], #[-1])
      z = Slice(b, #[1], #[-2])
    })"_onnx,
                R"(
    g (float[N] x) => (float[?] y, float[?] z) {
      y = Slice(x, #[3], #[7], #[0], #[2])
      z = Slice(x, #[2], #[-3], #[0])
    })"_onnx);
}

TEST(MergeSlices, RefusesBoundsFromBothEnds) {
  ExpectRefusal("merge-slices", "every extent", R"(
    g (float[N] x) => (float[?] y) {
      a = Slice(x, #[-3], #[end])
      y = Slice(a, #[0], #[2])
    })"_onnx);
}

TEST(MergeSlices, KeepsSliceThatOthersNeed) {
  ExpectUnchanged("merge-slices", R"(
    g (float[6] x) => (float[4] a, float[2] y) {
      a = Slice(x, #[0], #[4])
      y = Slice(a, #[0], #[2])
    })"_onnx);
}

}  // namespace
}  // namespace onnxfold
