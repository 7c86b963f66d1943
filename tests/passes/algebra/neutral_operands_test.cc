#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(RemoveNeutralOperand, RemovesArithmetic) {
  ExpectRewrite("remove-neutral-operand", R"(
    g (float[N] x) => (float[N] y)
    <float zero = {0}, float[1] one = {1}> {
      a = Add(zero, x)
      b = Sub(a, zero)
      c = Mul(b, one)
      d = Div(c, one)
      e = Pow(d, one)
      y = Exp(e)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Exp(x)
    })");
}

TEST(RemoveNeutralOperand, SeesThroughConstantOfShape) {
  ExpectRewrite("remove-neutral-operand", R"(
    g (float[N] x) => (float[N] y) {
      s = Shape(x)
      zeros = ConstantOfShape(s)
      a = Add(x, zeros)
      y = Exp(a)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Exp(x)
    })");
}

TEST(RemoveNeutralOperand, RefusesToNarrow) {
  ExpectRefusal("remove-neutral-operand", "widen", R"(
    g (float[N] x) => (float[3] y)
    <float[3] zeros = {0, 0, 0}> {
      y = Add(x, zeros)
    })");
}

TEST(RemoveNeutralOperand, KeepsOperandOrder) {
  ExpectUnchanged("remove-neutral-operand", R"(
    g (float[N] x) => (float[N] y)
    <float zero = {0}, float one = {1}> {
      a = Sub(zero, x)
      y = Div(one, a)
    })");
}

TEST(KeepAbsorbingOperand, DecidesAnd) {
  ExpectRewrite("keep-absorbing-operand", R"(
    g (bool[2] x, bool[2] z) => (bool[2] y)
    <bool[2] no = {0, 0}> {
      a = And(x, no)
      y = Xor(a, z)
    })",
                R"(
    g (bool[2] x, bool[2] z) => (bool[2] y)
    <bool[2] no = {0, 0}> {
      y = Xor(no, z)
    })");
}

TEST(KeepAbsorbingOperand, RefusesToNarrow) {
  ExpectRefusal("keep-absorbing-operand", "widen", R"(
    g (bool[N] x) => (bool[N] y)
    <bool no = {0}> {
      y = And(x, no)
    })");
}

TEST(KeepAbsorbingOperand, KeepsFloatTimesZero) {
  ExpectUnchanged("keep-absorbing-operand", R"(
    g (float[2] x) => (float[2] y)
    <float[2] zeros = {0, 0}> {
      y = Mul(x, zeros)
    })");
}

TEST(RemoveLoneOperand, RemovesVariadicOperators) {
  ExpectRewrite("remove-lone-operand", R"(
    g (float[N] x) => (float[N] y) {
      a = Sum(x)
      b = Mean(a)
      c = Min(b)
      d = Max(c, c)
      y = Exp(d)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Exp(x)
    })");
}

TEST(RemoveLoneOperand, KeepsSumOfTwo) {
  ExpectUnchanged("remove-lone-operand", R"(
    g (float[N] x) => (float[N] y) {
      y = Sum(x, x)
    })");
}

}  // namespace
}  // namespace onnxfold
