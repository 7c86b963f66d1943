#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(MoveScale, ScalesOnePieceOfSplit) {
  ExpectRewrite("move-scale", R"(
    g (float[N,1] x) => (float[1,N] y, float[1,N] k)
    <float[1,2] w = {2, 6}, float half = {0.5}> {
      p = MatMul(x, w)
      t = Transpose(p)
      k, q = Split<num_outputs = 2>(t)
      y = Mul(q, half)
    })",
                R"(
    g (float[N,1] x) => (float[1,N] y, float[1,N] k)
    <float[1,2] w = {2, 3}> {
      p = MatMul(x, w)
      t = Transpose(p)
      k, y = Split<num_outputs = 2>(t)
    })");
}

TEST(MoveScale, ScalesOneOfSeveralGathers) {
  ExpectRewrite("move-scale", R"(
    g (float[N,1] x) => (float[N] y, float[N] k)
    <float[1,2] w = {2, 6}, float half = {0.5}, int64 zero = {0}, int64 one = {1}> {
      p = MatMul(x, w)
      t = Transpose(p)
      k = Gather(t, zero)
      q = Gather(t, one)
      y = Mul(q, half)
    })",
                R"(
    g (float[N,1] x) => (float[N] y, float[N] k)
    <float[1,2] w = {2, 3}, int64 zero = {0}, int64 one = {1}> {
      p = MatMul(x, w)
      t = Transpose(p)
      k = Gather(t, zero)
      y = Gather(t, one)
    })");
}

TEST(MoveScale, KeepsPositionThatIsGatheredTwice) {
  ExpectUnchanged("move-scale", R"(
    g (float[N,1] x) => (float[N] y, float[N] k)
    <float[1,2] w = {2, 6}, float half = {0.5}, int64 last = {-1}, int64 one = {1}> {
      p = MatMul(x, w)
      t = Transpose(p)
      k = Gather(t, last)
      q = Gather(t, one)
      y = Mul(q, half)
    })");
}

TEST(MoveScale, MergesFactorsOfBothOperands) {
  ExpectRewrite("move-scale", R"(
    g (float[N,2] a, float[2,N] b) => (float[N,N] y)
    <float c = {3}> {
      p = Mul(a, c)
      q = Mul(b, c)
      y = MatMul(p, q)
    })",
                R"(
    g (float[N,2] a, float[2,N] b) => (float[N,N] y)
    <float c = {9}> {
      q = Mul(b, c)
      y = MatMul(a, q)
    })");
}

TEST(MoveScale, GoesBackThroughMatMul) {
  ExpectRewrite("move-scale", R"(
    g (float[N,2] a, float[2,N] b) => (float[N,N] y)
    <float[2,2] w = {2, 4, 6, 8}, float c = {2}> {
      q = MatMul(a, w)
      s = MatMul(q, b)
      y = Div(s, c)
    })",
                R"(
    g (float[N,2] a, float[2,N] b) => (float[N,N] y)
    <float[2,2] w = {1, 2, 3, 4}> {
      q = MatMul(a, w)
      y = MatMul(q, b)
    })");
}

TEST(MoveScale, RefusesToChangeDigitsThatAreRoundedLater) {
  ExpectRefusal("move-scale", "last digit", R"(
    g (float[N,2] a, float[2,N] b) => (float[N,N] y)
    <float[2,2] w = {1, 2, 3, 4}, float c = {0.3}> {
      q = MatMul(a, w)
      s = MatMul(q, b)
      scaled = Mul(s, c)
      mixed = MatMul(scaled, scaled)
      y = Ceil(mixed)
    })");
}

TEST(MoveScale, RefusesHugeFactor) {
  ExpectRefusal("move-scale", "overflow", R"(
    g (float[N,2] a, float[2,N] b) => (float[N,N] y)
    <float[2,2] w = {1, 2, 3, 4}, float c = {1e20}> {
      q = MatMul(a, w)
      s = MatMul(q, b)
      y = Mul(s, c)
    })");
}

}  // namespace
}  // namespace onnxfold
