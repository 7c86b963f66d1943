#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(ReshapesAroundMatMul, TurnsAFlattenedGemmIntoMatMul) {
  ExpectRewrite("reshapes-around-matmul", R"(
    g (float[B,3,4] x, float[4,2] w, float[2] b) => (float[B,3,2] y)
      <int64[2] flat = {-1, 4}, int64[3] back = {-1, 3, 2}> {
      rows = Reshape(x, flat)
      product = Gemm(rows, w, b)
      y = Reshape(product, back)
    })",
                R"(
    g (float[B,3,4] x, float[4,2] w, float[2] b) => (float[B,3,2] y) {
      product = MatMul(x, w)
      y = Add(product, b)
    })");
}

TEST(ReshapesAroundMatMul, RefusesWhereOneReshapeAndAnAddWouldStay) {
  ExpectRefusal("reshapes-around-matmul", "no node", R"(
    g (float[6,2,2] x, float[4,2] w, float[2] b) => (float[2,3,2] y) <int64[3] back = {2, 3, 2}> {
      rows = Flatten(x)
      product = Gemm(rows, w, b)
      y = Reshape(product, back)
    })");
}

TEST(ReshapesAroundGather, CancelsAUnitAxis) {
  ExpectRewrite("reshapes-around-gather", R"(
    g (float[5,3] x, int64[N] i) => (float[N,3] y) <int64[1] zero = {0}> {
      wide = Unsqueeze(x, zero)
      rows = Gather<axis = 1>(wide, i)
      y = Squeeze(rows, zero)
    })",
                "g (float[5,3] x, int64[N] i) => (float[N,3] y) { y = Gather<axis = 0>(x, i) }");
}

TEST(ReshapesAroundGather, RefusesAReshapeOfTheGatheredAxis) {
  ExpectRefusal("reshapes-around-gather", "beforehand", R"(
    g (float[15] x, int64[2] i) => (float[6] y) <int64[2] table = {5, 3}, int64[1] flat = {-1}> {
      wide = Reshape(x, table)
      rows = Gather(wide, i)
      y = Reshape(rows, flat)
    })");
}

TEST(ConcatBeforeReshaping, StacksWithOneReshape) {
  ExpectRewrite("concat-before-reshaping", R"(
    g (float[B,3] p, float[B,3] q) => (float[B,2,3] y) <int64[3] row = {0, 1, 3}> {
      a = Reshape(p, row)
      b = Reshape(q, row)
      y = Concat<axis = -2>(a, b)
    })",
                R"(
    g (float[B,3] p, float[B,3] q) => (float[B,2,3] y) <int64[3] t = {0, 2, 3}> {
      joined = Concat<axis = 1>(p, q)
      y = Reshape(joined, t)
    })");
}

TEST(ConcatBeforeReshaping, RefusesToInterleave) {
  ExpectRefusal("concat-before-reshaping", "no axis", R"(
    g (float[3] p, float[3] q) => (float[3,2] y) {
      a = Flatten(p)
      b = Flatten(q)
      y = Concat<axis = 1>(a, b)
    })");
}

}  // namespace
}  // namespace onnxfold
