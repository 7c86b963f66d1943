#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(RemoveUnitReduce, MakesSqueeze) {
  ExpectRewrite("remove-unit-reduce", R"(
    g (float[N,1] x) => (float[N] y)
    <int64[1] axes = {1}> {
      y = ReduceMean<keepdims = 0>(x, axes)
    })",
                R"(
    g (float[N,1] x) => (float[N] y)
    <int64[1] axes = {1}> {
      y = Squeeze(x, axes)
    })");
}

TEST(RemoveUnitReduce, KeepsDynamicAxis) {
  ExpectUnchanged("remove-unit-reduce", R"(
    g (float[N] x) => (float[1] y) {
      y = ReduceSum(x)
    })");
}

TEST(MergeReduces, RenumbersAxes) {
  ExpectRewrite("merge-reduces", R"(
    g (float[2,N,3,4] x) => (float[N,4] y)
    <int64[1] first = {0}, int64[1] second = {1}> {
      a = ReduceSum<keepdims = 0>(x, first)
      y = ReduceSum<keepdims = 0>(a, second)
    })",
                R"(
    g (float[2,N,3,4] x) => (float[N,4] y)
    <int64[2] axes = {0, 2}> {
      y = ReduceSum<keepdims = 0>(x, axes)
    })");
}

TEST(MergeReduces, RefusesIntegerMean) {
  ExpectRefusal("merge-reduces", "rounds", R"(
    g (int32[2,3] x) => (int32[1,1] y)
    <int64[1] axes = {0}> {
      a = ReduceMean(x, axes)
      y = ReduceMean(a)
    })");
}

TEST(SkipMonotone, TurnsNegIntoArgMin) {
  ExpectRewrite("skip-monotone", R"(
    g (float[3,N] x) => (int64[1,N] y) {
      n = Neg(x)
      y = ArgMax(n)
    })",
                R"(
    g (float[3,N] x) => (int64[1,N] y) {
      y = ArgMin(x)
    })");
}

TEST(SkipMonotone, RefusesSaturation) {
  ExpectRefusal("skip-monotone", "tie", R"(
    g (float[3,N] x) => (int64[1,N] y) {
      n = Sigmoid(x)
      y = ArgMax(n)
    })");
}

}  // namespace
}  // namespace onnxfold
