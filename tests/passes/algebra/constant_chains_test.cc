#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(MergeConstantSteps, MergesFactors) {
  ExpectRewrite("merge-constant-steps", R"(
    g (float[N,2] x) => (float[N,2] y)
    <float[2] p = {3, 9}, float q = {6}> {
      a = Mul(p, x)
      y = Div(a, q)
    })",
                R"(
    g (float[N,2] x) => (float[N,2] y)
    <float[2] c = {0.5, 1.5}> {
      y = Mul(x, c)
    })");
}

TEST(MergeConstantSteps, KeepsDivisionBesidePowerOfTwo) {
  ExpectRewrite("merge-constant-steps", R"(
    g (float[N] x) => (float[N] y)
    <float p = {3}, float q = {8}> {
      a = Div(x, p)
      b = Mul(a, q)
      y = Floor(b)
    })",
                R"(
    g (float[N] x) => (float[N] y)
    <float c = {0.375}> {
      b = Div(x, c)
      y = Floor(b)
    })");
}

TEST(MergeConstantSteps, MergesAddends) {
  ExpectRewrite("merge-constant-steps", R"(
    g (float[N] x) => (float[N] y)
    <float p = {3}, float q = {2}> {
      a = Sub(x, p)
      y = Sub(q, a)
    })",
                R"(
    g (float[N] x) => (float[N] y)
    <float c = {5}> {
      y = Sub(c, x)
    })");
}

TEST(MergeConstantSteps, MergesIntegers) {
  ExpectRewrite("merge-constant-steps", R"(
    g (int64[N] x) => (int64[N] y)
    <int64 p = {3}, int64 q = {2}> {
      a = Sub(p, x)
      y = Sub(a, q)
    })",
                R"(
    g (int64[N] x) => (int64[N] y)
    <int64 c = {1}> {
      y = Sub(c, x)
    })");
}

TEST(MergeConstantSteps, KeepsIntegerDivision) {
  ExpectUnchanged("merge-constant-steps", R"(
    g (int64[N] x) => (int64[N] y)
    <int64 p = {3}> {
      a = Div(x, p)
      y = Mul(a, p)
    })");
}

TEST(MergeConstantSteps, RefusesToLoseEpsilon) {
  ExpectRefusal("merge-constant-steps", "swamp", R"(
    g (float[N] x) => (float[N] y)
    <float p = {1}, float q = {1e-12}> {
      a = Add(x, p)
      y = Add(a, q)
    })");
}

TEST(MergeConstantSteps, RefusesRoundingTrick) {
  ExpectRefusal("merge-constant-steps", "cancel", R"(
    g (float[N] x) => (float[N] y)
    <float p = {12582912}> {
      a = Add(x, p)
      y = Sub(a, p)
    })");
}

TEST(MergeConstantSteps, RefusesOverflow) {
  ExpectRefusal("merge-constant-steps", "large or small", R"(
    g (float[N] x) => (float[N] y)
    <float p = {1e30}> {
      a = Mul(x, p)
      y = Mul(a, p)
    })");
}

TEST(MergeConstantSteps, RefusesBeforeFloor) {
  ExpectRefusal("merge-constant-steps", "last digit", R"(
    g (float[N] x) => (float[N] y)
    <float p = {7}, float q = {3}> {
      a = Mul(x, p)
      b = Div(a, q)
      y = Floor(b)
    })");
}

TEST(MergeConstantSteps, RefusesFloat16) {
  ExpectRefusal("merge-constant-steps", "too narrow", R"(
    g (float16[N] x) => (float16[N] y)
    <float16 p = {23552}> {
      a = Mul(x, p)
      y = Mul(a, p)
    })");
}

}  // namespace
}  // namespace onnxfold
