#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(ScatterNDToConcat, Everything) {
  ExpectRewrite("scatternd-to-concat", R"(
    g (float[2,2] x, float[4] v) => (float[2,2] y)
    <int64[4,2] i = {0, 0, 0, 1, 1, 0, 1, 1}> {
      y = ScatterND(x, i, v)
    })",
                R"(
    g (float[2,2] x, float[4] v) => (float[2,2] y)
    <int64[4,2] i = {0, 0, 0, 1, 1, 0, 1, 1}> {
      y = Reshape(v, #[2, 2])
    })"_onnx);
}

TEST(ScatterNDToConcat, ConstantRange) {
  ExpectRewrite("scatternd-to-concat", R"(
    g (float[2,5] x, float[2,2] v) => (float[2,5] y)
    <int64[2,2,2] i = {0, 1, 0, 2, 1, 1, 1, 2}> {
      y = ScatterND(x, i, v)
    })",
                R"(
    g (float[2,5] x, float[2,2] v) => (float[2,5] y)
    <int64[2,2,2] i = {0, 1, 0, 2, 1, 1, 1, 2}> {
      a = Slice(x, #[0], #[1], #[1])
      b = Slice(x, #[3], #[5], #[1])
      y = Concat<axis = 1>(a, v, b)
    })"_onnx);
}

TEST(ScatterNDToConcat, LastColumnOfAnyNumberOfRows) {
  ExpectRewrite("scatternd-to-concat", R"(
    g (float[N,3] x, float[N,1] v) => (float[N,3] y) {
      shape = Shape(v)
      n = Gather(shape, #0)
      range = Range(#0, n, #1)
      rows = Unsqueeze(range, #[1, 2])
      last = Expand(#[-1], shape)
      columns = Unsqueeze(last, #[-1])
      i = Concat<axis = -1>(rows, columns)
      y = ScatterND(x, i, v)
    })"_onnx,
                R"(
    g (float[N,3] x, float[N,1] v) => (float[N,3] y) {
      a = Slice(x, #[0], #[2], #[1])
      y = Concat<axis = 1>(a, v)
    })"_onnx);
}

TEST(ScatterNDToConcat, ExpandedRanges) {
  ExpectRewrite("scatternd-to-concat", R"(
    g (float[N,3] x, float[N,2] v) => (float[N,3] y) {
      shape = Shape(v)
      n = Gather(shape, #0)
      range = Range(#0, n, #1)
      upright = Unsqueeze(range, #[1])
      all_rows = Expand(upright, shape)
      rows = Unsqueeze(all_rows, #[-1])
      all_columns = Expand(#[0, 1], shape)
      columns = Unsqueeze(all_columns, #[-1])
      i = Concat<axis = -1>(rows, columns)
      y = ScatterND(x, i, v)
    })"_onnx,
                R"(
    g (float[N,3] x, float[N,2] v) => (float[N,3] y) {
      a = Slice(x, #[2], #[3], #[1])
      y = Concat<axis = 1>(v, a)
    })"_onnx);
}

TEST(ScatterNDToConcat, RefusesReversedRows) {
  ExpectRefusal("scatternd-to-concat", "not adjacent", R"(
    g (float[2,3] x, float[2,3] v) => (float[2,3] y)
    <int64[2,1] i = {1, 0}> {
      y = ScatterND(x, i, v)
    })");
}

TEST(ScatterNDToConcat, RefusesDynamicAxis) {
  ExpectRefusal("scatternd-to-concat", "outside the data", R"(
    g (float[N,3] x, float[2,3] v) => (float[N,3] y)
    <int64[2,1] i = {0, 1}> {
      y = ScatterND(x, i, v)
    })");
}

TEST(ScatterNDToConcat, RefusesCorner) {
  ExpectRefusal("scatternd-to-concat", "more than one axis", R"(
    g (float[2,2] x, float[1] v) => (float[2,2] y)
    <int64[1,2] i = {0, 1}> {
      y = ScatterND(x, i, v)
    })");
}

TEST(ScatterNDToConcat, RefusesLongRows) {
  ExpectRefusal("scatternd-to-concat", "is cheaper", R"(
    g (float[3,64] x, float[1,64] v) => (float[3,64] y)
    <int64[1,1] i = {1}> {
      y = ScatterND(x, i, v)
    })");
}

TEST(ScatterNDToConcat, KeepsDiagonalAndReduction) {
  ExpectUnchanged("scatternd-to-concat", R"(
    g (float[2,2] x, float[2] v, float[2,2] w) => (float[2,2] y, float[2,2] z)
    <int64[2,2] i = {0, 0, 1, 1}, int64[2,1] j = {0, 1}> {
      y = ScatterND(x, i, v)
      z = ScatterND<reduction = "add">(x, j, w)
    })");
}

}  // namespace
}  // namespace onnxfold
