#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(RemoveRepeat, RemovesSecondRounding) {
  ExpectRewrite("remove-repeat", R"(
    g (float[N] x) => (float[N] y) {
      a = Ceil(x)
      b = Floor(a)
      y = Round(b)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Ceil(x)
    })");
}

TEST(RemoveRepeat, KeepsSignOfFloor) {
  ExpectUnchanged("remove-repeat", R"(
    g (float[N] x) => (float[N] y) {
      a = Floor(x)
      y = Sign(a)
    })");
}

TEST(AbsorbNeg, TurnsAddIntoSub) {
  ExpectRewrite("absorb-neg", R"(
    g (float[N] x, float[N] z) => (float[N] y) {
      n = Neg(x)
      y = Add(n, z)
    })",
                R"(
    g (float[N] x, float[N] z) => (float[N] y) {
      y = Sub(z, x)
    })");
}

TEST(AbsorbNeg, SwapsSub) {
  ExpectRewrite("absorb-neg", R"(
    g (float[N] x, float[N] z) => (float[N] y) {
      s = Sub(x, z)
      y = Neg(s)
    })",
                R"(
    g (float[N] x, float[N] z) => (float[N] y) {
      y = Sub(z, x)
    })");
}

TEST(AbsorbNeg, NegatesFactor) {
  ExpectRewrite("absorb-neg", R"(
    g (float[N] x) => (float[N] y)
    <float c = {3}> {
      n = Neg(x)
      y = Div(n, c)
    })",
                R"(
    g (float[N] x) => (float[N] y)
    <float c = {-3}> {
      y = Div(x, c)
    })");
}

TEST(AbsorbNeg, KeepsNegatedMinuend) {
  ExpectUnchanged("absorb-neg", R"(
    g (float[N] x, float[N] z) => (float[N] y) {
      n = Neg(x)
      y = Sub(n, z)
    })");
}

TEST(AbsorbReciprocal, MakesDiv) {
  ExpectRewrite("absorb-reciprocal", R"(
    g (float[N] x, float[N] z) => (float[N] y)
    <float one = {1}> {
      r = Div(one, z)
      y = Mul(r, x)
    })",
                R"(
    g (float[N] x, float[N] z) => (float[N] y) {
      y = Div(x, z)
    })");
}

TEST(AbsorbReciprocal, RefusesBeforeFloor) {
  ExpectRefusal("absorb-reciprocal", "last digit", R"(
    g (float[N] x, float[N] z) => (float[N] y) {
      r = Reciprocal(z)
      p = Mul(r, x)
      y = Floor(p)
    })");
}

TEST(SimplifyPow, MakesMul) {
  ExpectRewrite("simplify-pow", R"(
    g (float[N] x) => (float[N] y)
    <int64 two = {2}> {
      y = Pow(x, two)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Mul(x, x)
    })");
}

TEST(SimplifyPow, MakesSqrt) {
  ExpectRewrite("simplify-pow", R"(
    g (float[N] x) => (float[N] y)
    <float half = {0.5}> {
      e = Exp(x)
      y = Pow(e, half)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      e = Exp(x)
      y = Sqrt(e)
    })");
}

TEST(SimplifyPow, RefusesMinusInfinity) {
  ExpectRefusal("simplify-pow", "infinity", R"(
    g (float[N] x) => (float[N] y)
    <float half = {0.5}> {
      y = Pow(x, half)
    })");
}

TEST(SimplifyPow, LeavesNormalizationWhole) {
  ExpectRefusal("simplify-pow", "normalization", R"(
    g (float[N] x) => (float[1] y)
    <float two = {2}> {
      p = Pow(x, two)
      y = ReduceMean(p)
    })");
}

}  // namespace
}  // namespace onnxfold
