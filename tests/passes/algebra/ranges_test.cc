#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(FoldDecidedComparison, DecidesSignOfIndex) {
  ExpectRewrite("fold-decided-comparison", R"(
    g (float[2,3] x, bool[2,1] b) => (bool[2,1] y)
    <int64 zero = {0}> {
      i = ArgMax<axis = 1>(x)
      c = Less(i, zero)
      y = Xor(c, b)
    })",
                R"(
    g (float[2,3] x, bool[2,1] b) => (bool[2,1] y)
    <bool[2,1] no = {0, 0}> {
      y = Xor(no, b)
    })");
}

TEST(FoldDecidedComparison, KeepsOpenComparison) {
  ExpectUnchanged("fold-decided-comparison", R"(
    g (float[2,3] x) => (bool[2,1] y)
    <int64 two = {2}> {
      i = ArgMax<axis = 1>(x)
      y = Less(i, two)
    })");
}

TEST(RemoveSlackBound, RemovesBoundsOnIndex) {
  ExpectRewrite("remove-slack-bound", R"(
    g (float[N,3] x) => (int64[N,1] y)
    <int64 zero = {0}, int64 three = {3}> {
      i = ArgMax<axis = 1>(x)
      a = Max(zero, i)
      b = Min(a, three)
      c = Clip(b, zero)
      d = Mod(c, three)
      y = Abs(d)
    })",
                R"(
    g (float[N,3] x) => (int64[N,1] y) {
      y = ArgMax<axis = 1>(x)
    })");
}

TEST(RemoveSlackBound, RemovesReluOfExp) {
  ExpectRewrite("remove-slack-bound", R"(
    g (float[N] x) => (float[N] y) {
      e = Exp(x)
      y = Relu(e)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Exp(x)
    })");
}

TEST(RemoveSlackBound, KeepsOperandThatMayBeNan) {
  ExpectUnchanged("remove-slack-bound", R"(
    g (float[N] x, float[N] z) => (float[N] y) {
      a = Exp(x)
      b = Sqrt(z)
      c = Neg(b)
      y = Max(a, c)
    })");
}

TEST(RemoveSlackBound, KeepsAbsOfHashThatWraps) {
  ExpectUnchanged("remove-slack-bound", R"(
    g (int64[N] x) => (int64[N] y)
    <int64 prime = {1099511628211}> {
      a = Abs(x)
      h = Mul(a, prime)
      y = Abs(h)
    })");
}

TEST(RemoveSlackBound, KeepsAbsOfProductThatWraps) {
  ExpectUnchanged("remove-slack-bound", R"(
    g (uint16[N] x) => (int64[N] y) {
      a = Cast<to = 7>(x)
      b = Mul(a, a)
      c = Mul(b, b)
      y = Abs(c)
    })");
}

TEST(RemoveSlackBound, KeepsClipOfInfinity) {
  ExpectUnchanged("remove-slack-bound", R"(
    g (float[N] x) => (float[N] y)
    <float zero = {0}> {
      e = Exp(x)
      y = Clip(e, zero)
    })");
}

TEST(RemoveSlackBound, RefusesToNarrow) {
  ExpectRefusal("remove-slack-bound", "widen", R"(
    g (float[N] x) => (float[2,N] y)
    <float[2,1] zeros = {0, 0}> {
      e = Exp(x)
      y = Max(e, zeros)
    })");
}

TEST(RemoveFloorCorrection, RemovesCorrectionBySigns) {
  ExpectRewrite("remove-floor-correction", R"(
    g (float[N,3] x) => (int64[N,1] y)
    <int64 zero = {0}, int64 one = {1}, int64 two = {2}> {
      i = ArgMax<axis = 1>(x)
      d = Div(i, two)
      s = Sign(i)
      e = Equal(s, one)
      n = Not(e)
      m = Mod(i, two)
      b = Cast<to = 9>(m)
      a = And(n, b)
      c = Cast<to = 7>(a)
      y = Sub(d, c)
    })",
                R"(
    g (float[N,3] x) => (int64[N,1] y)
    <int64 two = {2}> {
      i = ArgMax<axis = 1>(x)
      y = Div(i, two)
    })");
}

TEST(RemoveFloorCorrection, RefusesUnknownSign) {
  ExpectRefusal("remove-floor-correction", "negative", R"(
    g (int64[N] i) => (int64[N] y)
    <int64 zero = {0}, int64 one = {1}, int64 two = {2}> {
      d = Div(i, two)
      s = Sign(i)
      e = Equal(s, one)
      n = Not(e)
      m = Mod(i, two)
      b = Cast<to = 9>(m)
      a = And(n, b)
      c = Cast<to = 7>(a)
      y = Sub(d, c)
    })");
}

TEST(RemoveDecidedWhere, RemovesFloorCorrection) {
  ExpectRewrite("remove-decided-where", R"(
    g (float[N,3] x) => (int64[N,1] y)
    <int64 zero = {0}, int64 one = {1}, int64 two = {2}> {
      i = ArgMax<axis = 1>(x)
      d = Div(i, two)
      p = Less(i, zero)
      q = Less(two, zero)
      differ = Xor(p, q)
      m = Mod(i, two)
      e = Equal(m, zero)
      n = Not(e)
      a = And(differ, n)
      s = Sub(d, one)
      y = Where(a, s, d)
    })",
                R"(
    g (float[N,3] x) => (int64[N,1] y)
    <int64 two = {2}> {
      i = ArgMax<axis = 1>(x)
      y = Div(i, two)
    })");
}

}  // namespace
}  // namespace onnxfold
