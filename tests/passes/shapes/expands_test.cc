#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(SimplifyExpand, MergesATileOfUnitDimsWithAnExpand) {
  ExpectRewrite("simplify-expand", R"(
    g (float[1,N,1] x) => (float[2,N,3] y) <int64[3] r = {2, 1, 1}, int64[1] t = {3}> {
      a = Tile(x, r)
      y = Expand(a, t)
    })",
                R"(
    g (float[1,N,1] x) => (float[2,N,3] y) <int64[3] t = {2, 1, 3}> { y = Expand(x, t) })");
}

TEST(SimplifyExpand, AddsUnitDimsByUnsqueeze) {
  ExpectRewrite("simplify-expand",
                "g (float[N] x) => (float[1,N] y) <int64[2] t = {1, 1}> { y = Expand(x, t) }",
                "g (float[N] x) => (float[1,N] y) <int64[1] a = {0}> { y = Unsqueeze(x, a) }");
}

TEST(SimplifyExpand, KeepsATileOfADimThatMayExceedOne) {
  ExpectUnchanged("simplify-expand",
                  "g (float[N] x) => (float[?] y) <int64[1] r = {2}> { y = Tile(x, r) }");
}

TEST(SimplifyExpand, RefusesATargetThatCostsANode) {
  ExpectRefusal("simplify-expand", "more nodes", R"(
    g (float[1,1] x, float[N] like) => (float[1,N] a, float[2,N] y) <int64[2] t = {2, 1}> {
      n = Shape(like)
      a = Expand(x, n)
      y = Expand(a, t)
    })");
}

TEST(RefillSplat, FillsTheFinalShape) {
  ExpectRewrite("refill-splat, share-shape-arithmetic", R"(
    g (float[N] x) => (float[N,2] y) <int64[1] four = {4}, int64[1] zero = {0}, int64[1] two = {2}> {
      n = Shape(x)
      shape = Concat<axis = 0>(four, n)
      a = ConstantOfShape<value = float[1] {3}>(shape)
      b = Slice(a, zero, two)
      y = Transpose(b)
    })",
                R"(
    g (float[N] x) => (float[N,2] y) <int64[1] two = {2}> {
      n = Shape(x)
      shape = Concat<axis = 0>(n, two)
      y = ConstantOfShape<value = float[1] {3}>(shape)
    })");
}

TEST(RefillSplat, RefusesAShapeThatCostsANode) {
  ExpectRefusal("refill-splat", "more nodes", R"(
    g (float[A,B] x) => (float[A,B] a, float[B,A] y) {
      shape = Shape(x)
      a = ConstantOfShape(shape)
      y = Transpose(a)
    })");
}

}  // namespace
}  // namespace onnxfold
