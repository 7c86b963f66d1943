#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

constexpr std::string_view kRule = "constant-shape-operands";

TEST(ConstantShapeOperands, CopiesExtentsWithZero) {
  ExpectRewrite(kRule, R"(
    g (float[B,S,8] x) => (float[B,S,2,4] y) <int64[2] heads = {-1, 4}> {
      front = Shape<end = 2>(x)
      target = Concat<axis = 0>(front, heads)
      y = Reshape<allowzero = 1>(x, target)
    })",
                R"(
    g (float[B,S,8] x) => (float[B,S,2,4] y) <int64[4] t = {0, 0, 2, 4}> { y = Reshape(x, t) })");
}

TEST(ConstantShapeOperands, InfersOneExtentBesideConstants) {
  ExpectRewrite(kRule, R"(
    g (float[4,N] x) => (float[N,2,2] y) <int64[2] twos = {2, 2}> {
      n = Shape<start = 1>(x)
      target = Concat<axis = 0>(n, twos)
      y = Reshape<allowzero = 1>(x, target)
    })",
                R"(
    g (float[4,N] x) => (float[N,2,2] y) <int64[3] t = {-1, 2, 2}> { y = Reshape(x, t) })");
}

TEST(ConstantShapeOperands, FlattensWhereMinusOneWouldFailOnAnEmptyBatch) {
  ExpectRewrite(kRule, R"(
    g (float[B,S,4] x) => (float[B,?] y) <int64[2] scale = {1, 4}> {
      front = Shape<end = 2>(x)
      target = Mul(front, scale)
      y = Reshape(x, target)
    })",
                "g (float[B,S,4] x) => (float[B,?] y) { y = Flatten<axis = 1>(x) }");
}

TEST(ConstantShapeOperands, RefusesAMinusOneBesideWhatMayBeZero) {
  ExpectRefusal(kRule, "cannot say", R"(
    g (float[B,2,S] x) => (float[B,S,2] y) <int64[3] order = {0, 2, 1}> {
      shape = Shape(x)
      target = Gather(shape, order)
      y = Reshape<allowzero = 1>(x, target)
    })");
}

TEST(ConstantShapeOperands, ExpandsByOneWhereTheExtentStays) {
  ExpectRewrite(kRule, R"(
    g (float[B,1] x) => (float[B,3] y) <int64[1] three = {3}> {
      batch = Shape<end = 1>(x)
      target = Concat<axis = 0>(batch, three)
      y = Expand(x, target)
    })",
                "g (float[B,1] x) => (float[B,3] y) <int64[2] t = {1, 3}> { y = Expand(x, t) }");
}

TEST(ConstantShapeOperands, CountsSliceBoundsFromTheEnd) {
  ExpectRewrite(kRule, R"(
    g (float[A,B] x) => (float[?,?] y) <int32[2] starts = {1, 0}, int32[2] less = {0, 2}> {
      shape = Shape(x)
      narrow = Cast<to = 6>(shape)
      ends = Sub(narrow, less)
      y = Slice(x, starts, ends)
    })",
                R"(
    g (float[A,B] x) => (float[?,?] y)
      <int64[2] starts = {1, 0}, int64[2] ends = {9223372036854775807, -2}> {
      y = Slice(x, starts, ends)
    })");
}

TEST(ConstantShapeOperands, RefusesASliceBoundThatMayWrapAround) {
  ExpectRefusal(kRule, "do not say enough", R"(
    g (float[N] x) => (float[?] y) <int64[1] zero = {0}, int64[1] three = {3}> {
      n = Shape(x)
      end = Sub(n, three)
      y = Slice(x, zero, end)
    })");
}

}  // namespace
}  // namespace onnxfold
