#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(MergeLanes, CornersOfBoxes) {
  ExpectRewrite("merge-lanes", R"(
    g (float[N,4] box) => (float[N,4] corners) {
      x, y, w, h = Split<axis = 1, num_outputs = 4>(box)
      dx = Mul(w, #0.5)
      dy = Mul(h, #0.5)
      left = Sub(x, dx)
      top = Sub(y, dy)
      right = Add(x, dx)
      bottom = Add(y, dy)
      corners = Concat<axis = -1>(left, top, right, bottom)
    })"_onnx,
                R"(
    g (float[N,4] box) => (float[N,4] corners) {
      centre = Slice(box, #[0], #[2], #[1])
      size = Slice(box, #[2], #[4], #[1])
      half = Mul(size, #0.5)
      low = Sub(centre, half)
      high = Add(centre, half)
      corners = Concat<axis = 1>(low, high)
    })"_onnx);
}

TEST(MergeLanes, ConstantForEachLane) {
  ExpectRewrite("merge-lanes", R"(
    g (float[N,3] x, float[N,1] s) => (float[N,3] y) {
      a, b = Split<axis = 1>(x, #[1, 2])
      c = Mul(a, #2.0)
      d = Mul(b, #3.0)
      e = Add(c, s)
      f = Add(d, s)
      y = Concat<axis = 1>(e, f)
    })"_onnx,
                R"(
    g (float[N,3] x, float[N,1] s) => (float[N,3] y)
    <float[3] k = {2, 3, 3}> {
      c = Mul(x, k)
      y = Add(c, s)
    })");
}

TEST(MergeLanes, RefusesLaneThatIsNeededAlone) {
  ExpectRefusal("merge-lanes", "needed alone", R"(
    g (float[2] x) => (float[2] y, float[1] c) {
      a, b = Split<num_outputs = 2>(x)
      c = Exp(a)
      d = Exp(b)
      e = Neg(c)
      f = Neg(d)
      y = Concat<axis = 0>(e, f)
    })");
}

TEST(MergeLanes, KeepsLanesInAnotherOrder) {
  ExpectUnchanged("merge-lanes", R"(
    g (float[2] x) => (float[2] y) {
      a, b = Split<num_outputs = 2>(x)
      c = Exp(a)
      d = Exp(b)
      e = Neg(c)
      f = Neg(d)
      y = Concat<axis = 0>(f, e)
    })");
}

TEST(MergeLanes, KeepsClipsWithOtherBounds) {
  ExpectUnchanged("merge-lanes", R"(
    g (float[2] x) => (float[2] y) {
      a, b = Split<num_outputs = 2>(x)
      c = Clip(a, #0.0)
      d = Clip(b, #1.0)
      e = Neg(c)
      f = Neg(d)
      y = Concat<axis = 0>(e, f)
    })"_onnx);
}

}  // namespace
}  // namespace onnxfold
