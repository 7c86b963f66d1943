#include "absl/strings/substitute.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

std::string Doubling(int trips) {
  return absl::Substitute(R"(
    g (float[N] x) => (float[N] y) <int64 trips = {$0}, bool go = {1}> {
      z = Loop(trips, go, x) <body = b (int64 i, bool c, float[N] v) => (bool d, float[N] w) {
        d = Identity(c)  u = Add(v, v)  w = Relu(u)
      }>
      y = Neg(z)
    })",
                          trips);
}

TEST(UnrollLoop, WritesOutFewTrips) {
  ExpectRewrite("unroll-loop", Doubling(0), "g (float[N] x) => (float[N] y) { y = Neg(x) }");
  ExpectRewrite("unroll-loop", Doubling(2), R"(
    g (float[N] x) => (float[N] y) {
      a = Add(x, x)  b = Relu(a)  c = Add(b, b)  d = Relu(c)  y = Neg(d)
    })");
  ExpectRefusal("unroll-loop", "add nodes", Doubling(3));
}

TEST(UnrollLoop, FoldsALoopOverConstants) {
  ExpectRewrite("unroll-loop", R"(
    g () => (int64 sum, int64[4] sums) <int64 trips = {4}, bool go = {1}, int64 zero = {0}> {
      sum, sums = Loop(trips, go, zero) <
        body = b (int64 i, bool c, int64 v) => (bool d, int64 w, int64 row) {
          d = Identity(c)  w = Add(v, i)  row = Identity(w)
        }>
    })",
                "g () => (int64 a, int64[4] b) <int64 a = {6}, int64[4] b = {0, 1, 3, 6}> {}");
}

TEST(UnrollLoop, LeavesALoopThatMayStopEarly) {
  ExpectUnchanged("unroll-loop", R"(
    g (bool x) => (bool y) <int64 trips = {2}, bool go = {1}> {
      y = Loop(trips, go, x) <body = b (int64 i, bool c, bool v) => (bool d, bool w) {
        d = Identity(v)  w = Not(v)
      }>
    })");
}

TEST(TrimLoop, DropsOnlyWhatNothingReads) {
  ExpectRewrite("trim-loop", R"(
    g (float[2] x, int64 n) => (float[2] y) <bool go = {1}> {
      idle, inner, y, rows = Loop(n, go, x, x, x) <
        body = b (int64 i, bool c, float[2] p, float[2] q, float[2] r)
            => (bool d, float[2] s, float[2] t, float[2] u, float[2] v) {
          d = Identity(c)  s = Exp(r)  t = Neg(q)  u = Add(q, r)  v = Abs(r)
        }>
    })",
                R"(
    g (float[2] x, int64 n) => (float[2] y) <bool go = {1}> {
      inner, y = Loop(n, go, x, x) <
        body = b (int64 i, bool c, float[2] q, float[2] r) => (bool d, float[2] t, float[2] u) {
          d = Identity(c)  t = Neg(q)  u = Add(q, r)
        }>
    })");
}

TEST(TrimLoop, MayLeaveNothingCarried) {
  ExpectRewrite("trim-loop", R"(
    g (float[2] x) => (float[5,2] rows) <int64 n = {5}> {
      idle, rows = Loop(n, , x) <
        body = b (int64 i, bool c, float[2] p) => (bool d, float[2] q, float[2] row) {
          d = Identity(c)  q = Exp(x)  row = Abs(x)
        }>
    })",
                R"(
    g (float[2] x) => (float[5,2] rows) <int64 n = {5}> {
      rows = Loop(n, "") <body = b (int64 i, bool c) => (bool d, float[2] row) {
        d = Identity(c)  row = Abs(x)
      }>
    })");
}

std::string Collecting(int new_axis) {
  return absl::Substitute(R"(
    g (float[N,2] x) => (float[?,?$1] y) <int64 n = {3}, bool go = {1}> {
      none = SequenceEmpty()
      all, last = Loop(n, go, none, x) <
        body = b (int64 i, bool c, seq(float) s, float[N,2] v)
            => (bool d, seq(float) t, float[N,2] w) {
          d = Identity(c)  w = Add(v, x)  t = SequenceInsert(s, v)
        }>
      y = ConcatFromSequence<axis = 1, new_axis = $0>(all)
    })",
                          new_axis, new_axis == 1 ? ",?" : "");
}

TEST(SequenceToScanOutput, StacksInTheLoop) {
  ExpectRewrite("sequence-to-scan-output", Collecting(1), R"(
    g (float[N,2] x) => (float[N,3,2] y) <int64 n = {3}, bool go = {1}> {
      last, rows = Loop(n, go, x) <
        body = b (int64 i, bool c, float[N,2] v) => (bool d, float[N,2] w, float[N,2] row) {
          d = Identity(c)  w = Add(v, x)  row = Identity(v)
        }>
      y = Transpose<perm = [1, 0, 2]>(rows)
    })");
  ExpectUnchanged("sequence-to-scan-output", Collecting(0));  // The rows may differ in length.
}

}  // namespace
}  // namespace onnxfold
