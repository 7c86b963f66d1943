#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(RemoveNoopReshape, GoesBySymbolicShape) {
  ExpectRewrite("remove-noop-reshape", R"(
    g (float[B,S] x) => (float[B,S] y) <int64[2] ones = {1, 1}> {
      shape = Shape(x)
      a = Reshape(x, shape)
      b = Expand(a, shape)
      c = Tile(b, ones)
      d = Flatten(c)
      y = Relu(d)
    })",
                "g (float[B,S] x) => (float[B,S] y) { y = Relu(x) }");
}

TEST(RemoveNoopReshape, TellsUnnamedDimsApart) {
  ExpectUnchanged("remove-noop-reshape", R"(
    g (float[?,?] x, float[?,?] like) => (float[?,?] y) {
      shape = Shape(like)
      y = Reshape(x, shape)
    })");
}

TEST(MergeReshapes, PrefersUnsqueezeAndLooksPastSharedValues) {
  ExpectRewrite("merge-reshapes", R"(
    g (float[B,S] x) => (float[B,1,S] a, float[B,1,1,S] y) <int64[1] one = {1}> {
      a = Unsqueeze(x, one)
      y = Unsqueeze(a, one)
    })",
                R"(
    g (float[B,S] x) => (float[B,1,S] a, float[B,1,1,S] y)
      <int64[1] one = {1}, int64[2] both = {1, 2}> {
      a = Unsqueeze(x, one)
      y = Unsqueeze(x, both)
    })");
}

TEST(MergeReshapes, ResolvesAZeroAgainstTheInnerShape) {
  ExpectRewrite("merge-reshapes", R"(
    g (float[N,6] x) => (float[?,3,1] y) <int64[2] s = {-1, 3}, int64[3] t = {0, 0, 1}> {
      a = Reshape(x, s)
      y = Reshape(a, t)
    })",
                R"(
    g (float[N,6] x) => (float[?,3,1] y) <int64[3] t = {-1, 3, 1}> { y = Reshape(x, t) })");
}

constexpr std::string_view kTargetThatMayHoldZero = R"(
    g (float[B,S,4] x) => (float[?,?,?,?] y) <int64[1] zero = {0}, int64[2] twos = {2, 2}> {
      front = Shape<end = 2>(x)
      target = Concat<axis = 0>(front, twos)
      a = Unsqueeze(x, zero)
      y = Reshape<allowzero = 1>(a, target)
    })";

TEST(MergeReshapes, CopiesExtentsOfTheSource) {
  ExpectRewrite("merge-reshapes", kTargetThatMayHoldZero, R"(
    g (float[B,S,4] x) => (float[?,?,?,?] y) <int64[4] t = {0, 0, 2, 2}> { y = Reshape(x, t) })");
}

TEST(MergeReshapes, KeepsAComputedTargetThatMeansTheSame) {
  ExpectRewrite("merge-reshapes", R"(
    g (float[A,B] x) => (float[?,?] y) <int64[1] flat = {-1}> {
      t = Transpose(x)
      target = Shape(t)
      a = Reshape(x, flat)
      y = Reshape<allowzero = 1>(a, target)
    })",
                R"(
    g (float[A,B] x) => (float[?,?] y) {
      t = Transpose(x)
      target = Shape(t)
      y = Reshape<allowzero = 1>(x, target)
    })");
}

TEST(MergeReshapes, LearnsFromAnotherReshapeThatADimIsNotZero) {
  ExpectRewrite("merge-reshapes", R"(
    g (float[B,S,1] x) => (float[B,1,S] y, float[?,?] z)
      <int64[1] one = {1}, int64[1] two = {2}, int64[2] rows = {0, -1}> {
      z = Reshape(x, rows)
      a = Squeeze(x, two)
      y = Unsqueeze(a, one)
    })",
                R"(
    g (float[B,S,1] x) => (float[B,1,S] y, float[?,?] z) <int64[2] rows = {0, -1}, int64[3] t = {0, 1, -1}> {
      z = Reshape(x, rows)
      y = Reshape(x, t)
    })");
}

TEST(MergeReshapes, LearnsNothingFromAReshapeThatNoOutputNeeds) {
  ExpectRewrite("merge-reshapes", R"(
    g (float[B,S,1] x) => (float[B,1,S] y) <int64[1] one = {1}, int64[1] two = {2}, int64[2] rows = {0, -1}> {
      z = Reshape(x, rows)
      a = Squeeze(x, two)
      y = Unsqueeze(a, one)
    })",
                R"(
    g (float[B,S,1] x) => (float[B,1,S] y) <int64[1] one = {1}, int64[1] two = {2}> {
      a = Squeeze(x, two)
      y = Unsqueeze(a, one)
    })");
}

TEST(MergeReshapes, RefusesAMinusOneBesideWhatMayBeZero) {
  ExpectRefusal("merge-reshapes", "zero included", R"(
    g (float[B,S,1] x) => (float[B,1,S] y) <int64[1] one = {1}, int64[1] two = {2}> {
      a = Squeeze(x, two)
      y = Unsqueeze(a, one)
    })");
}

}  // namespace
}  // namespace onnxfold
