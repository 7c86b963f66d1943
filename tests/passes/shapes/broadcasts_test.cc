#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(DropBroadcast, LeavesRepeatingToTheOperator) {
  ExpectRewrite("drop-broadcast", R"(
    g (float[B,S] x, float[S] row) => (float[B,S] y) <int64[1] front = {0}> {
      shape = Shape(x)
      cap = ConstantOfShape<value = float[1] {0.5}>(shape)
      wide = Unsqueeze(row, front)
      rows = Expand(wide, shape)
      sum = Add(rows, x)
      y = Min(sum, cap)
    })",
                R"(
    g (float[B,S] x, float[S] row) => (float[B,S] y) <float cap = {0.5}> {
      sum = Add(row, x)
      y = Min(sum, cap)
    })");
}

TEST(DropBroadcast, KeepsAnExpandThatWidensTheResult) {
  ExpectUnchanged("drop-broadcast", R"(
    g (float[N] x, float[1] z, float[M] like) => (float[?] y) {
      shape = Shape(like)
      wide = Expand(z, shape)
      y = Add(wide, x)
    })");
}

TEST(DropBroadcast, DropsTheBatchOfAMatMul) {
  ExpectRewrite("drop-broadcast", R"(
    g (float[1,2,3] a, float[4,3,2] b) => (float[4,2,2] y) <int64[3] t = {4, 1, 1}> {
      wide = Expand(a, t)
      y = MatMul(wide, b)
    })",
                "g (float[1,2,3] a, float[4,3,2] b) => (float[4,2,2] y) { y = MatMul(a, b) }");
}

TEST(DropBroadcast, KeepsTheBatchOfAMatMulIfItMayBeEmpty) {
  ExpectUnchanged("drop-broadcast", R"(
    g (float[1,2,3] a, float[B,3,2] b) => (float[B,2,2] y) <int64[2] ones = {1, 1}> {
      batch = Shape<end = 1>(b)
      t = Concat<axis = 0>(batch, ones)
      wide = Expand(a, t)
      y = MatMul(wide, b)
    })");
}

TEST(DropBroadcast, RefusesShortRowsOfASharedExpand) {
  ExpectRefusal("drop-broadcast", "slower", R"(
    g (float[N,1] x, float[N,2] z) => (float[N,2] p, float[N,2] q) <int64[1] t = {2}> {
      wide = Expand(x, t)
      p = Add(wide, z)
      q = Mul(wide, z)
    })");
}

TEST(SinkBroadcast, ComputesAMaskBeforeItGrows) {
  ExpectRewrite("sink-broadcast, drop-broadcast", R"(
    g (int64[1,S] mask) => (float[3,S] y) <int64[2] t = {3, 1}, float one = {1}, float low = {-9}> {
      wide = Expand(mask, t)
      real = Cast<to = 1>(wide)
      inverse = Sub(one, real)
      hidden = Cast<to = 9>(inverse)
      y = Where(hidden, low, inverse)
    })",
                R"(
    g (int64[1,S] mask) => (float[3,S] y) <int64[2] t = {3, 1}, float one = {1}, float low = {-9}> {
      real = Cast<to = 1>(mask)
      inverse = Sub(one, real)
      hidden = Cast<to = 9>(inverse)
      small = Where(hidden, low, inverse)
      y = Expand(small, t)
    })");
}

TEST(SinkBroadcast, FoldsIntoTheFiller) {
  ExpectRewrite("sink-broadcast", R"(
    g (float[N] x) => (int64[N] y) <float k = {2.5}> {
      shape = Shape(x)
      ones = ConstantOfShape<value = float[1] {1}>(shape)
      scaled = Mul(ones, k)
      y = Cast<to = 7>(scaled)
    })",
                R"(
    g (float[N] x) => (int64[N] y) {
      shape = Shape(x)
      y = ConstantOfShape<value = int64[1] {2}>(shape)
    })");
}

TEST(SinkBroadcast, RefusesAnIntegerDivision) {
  ExpectRefusal("sink-broadcast", "could fail", R"(
    g (int64[1] x, float[N] like) => (int64[N] y) <int64 k = {6}> {
      shape = Shape(like)
      wide = Expand(x, shape)
      y = Div(k, wide)
    })");
}

}  // namespace
}  // namespace onnxfold
