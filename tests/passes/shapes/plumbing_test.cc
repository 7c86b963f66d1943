#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

constexpr std::string_view kRule = "share-shape-arithmetic";

constexpr std::string_view kOneDimAtATime = R"(
    g (float[B,S,4] x) => (float[?,?,?] y)
      <int64 i0 = {0}, int64 i1 = {1}, int64[1] axis = {0}, int64[1] two = {2}> {
      r = Relu(x)
      shape = Shape(r)
      b = Gather(shape, i0)
      s = Gather(shape, i1)
      b1 = Unsqueeze(b, axis)
      s1 = Unsqueeze(s, axis)
      target = Concat<axis = 0>(b1, s1, two)
      y = ConstantOfShape(target)
    })";

TEST(ShareShapeArithmetic, ReadsARunOfDimsFromTheInput) {
  ExpectRewrite(kRule, kOneDimAtATime, R"(
    g (float[B,S,4] x) => (float[?,?,?] y) <int64[1] two = {2}> {
      front = Shape<end = 2>(x)
      target = Concat<axis = 0>(front, two)
      y = ConstantOfShape(target)
    })");
}

TEST(ShareShapeArithmetic, GathersWhereShapeHasNoBounds) {
  ExpectRewrite(kRule, kOneDimAtATime, R"(
    g (float[B,S,4] x) => (float[?,?,?] y) <int64[2] axes = {0, 1}, int64[1] two = {2}> {
      shape = Shape(x)
      front = Gather<axis = 0>(shape, axes)
      target = Concat<axis = 0>(front, two)
      y = ConstantOfShape(target)
    })",
                {.opset = 13});
}

TEST(ShareShapeArithmetic, MergesValuesWithEqualContents) {
  ExpectRewrite(kRule, R"(
    g (float[N] x) => (int64[?] up, int64[?] even) <int64 zero = {0}, int64 one = {1}, int64 two = {2}> {
      n = Size(x)
      sum = Add(n, n)
      product = Mul(n, two)
      up = Range(zero, product, one)
      even = Range(zero, sum, two)
    })",
                R"(
    g (float[N] x) => (int64[?] up, int64[?] even) <int64 zero = {0}, int64 one = {1}, int64 two = {2}> {
      n = Size(x)
      product = Mul(n, two)
      up = Range(zero, product, one)
      even = Range(zero, product, two)
    })");
}

TEST(ShareShapeArithmetic, LetsTargetsShareByCopyingExtents) {
  ExpectRewrite(kRule, R"(
    g (float[A,?] x, float[B,?] z, float[N,M] like) => (float[?,?,?] p, float[?,?,?] q) {
      a = Shape<end = 1>(x)
      b = Shape<end = 1>(z)
      back = Shape(like)
      s = Concat<axis = 0>(a, back)
      t = Concat<axis = 0>(b, back)
      p = Reshape(x, s)
      q = Reshape(z, t)
    })",
                R"(
    g (float[A,?] x, float[B,?] z, float[N,M] like) => (float[?,?,?] p, float[?,?,?] q)
      <int64[1] zero = {0}> {
      back = Shape(like)
      s = Concat<axis = 0>(zero, back)
      p = Reshape(x, s)
      q = Reshape(z, s)
    })",
                {.trials = {.inputs = {{"x", Floats({1, 2}, {1, 2})},
                                       {"z", Floats({2, 2}, {3, 4, 5, 6})},
                                       {"like", Floats({2, 1}, {0, 0})}}}});
}

TEST(ShareShapeArithmetic, CastsOnceForInt32) {
  ExpectRewrite(kRule, R"(
    g (float[B,S] x) => (float[?,?] y) <int64[1] i0 = {0}, int64[1] i1 = {1}> {
      shape = Shape(x)
      narrow = Cast<to = 6>(shape)
      b = Gather(narrow, i0)
      s = Gather(narrow, i1)
      swapped = Concat<axis = 0>(s, b)
      target = Cast<to = 7>(swapped)
      y = ConstantOfShape(target)
    })",
                R"(
    g (float[B,S] x) => (float[?,?] y) <int64[2] order = {1, 0}> {
      shape = Shape(x)
      target = Gather<axis = 0>(shape, order)
      y = ConstantOfShape(target)
    })");
}

TEST(ShareShapeArithmetic, KeepsWhatADataDependentDimComesFrom) {
  ExpectRewrite(kRule, R"(
    g (bool[N] mask) => (int64[2] y) {
      found = NonZero(mask)
      wide = Cast<to = 1>(found)
      y = Shape(wide)
      z = Neg(found)
    })",
                R"(
    g (bool[N] mask) => (int64[2] y) {
      found = NonZero(mask)
      y = Shape(found)
    })");
}

TEST(ShareShapeArithmetic, NeverReadsATensorThatComesLater) {
  ExpectUnchanged(kRule, R"(
    g (float[A,B] x) => (float[?,?] y) <int64[2] scale = {2, 3}> {
      shape = Shape(x)
      target = Mul(shape, scale)
      y = ConstantOfShape(target)
    })");
}

TEST(ShareShapeArithmetic, PlansTheSameOnceOutputsHaveIdentities) {
  ExpectUnchanged(kRule, R"(
    g (float[1,N] x) => (int64[1] n, int64[2] shape, int64[2] again) {
      n = Shape<start = 1>(x)
      shape = Shape(x)
      again = Identity(shape)
    })");
}

TEST(ShareShapeArithmetic, ReachesIntoSubgraphs) {
  ExpectRewrite(kRule, R"(
    g (float[B,S] x, bool c) => (float[?,?] y) {
      r = Relu(x)
      outer = Shape(r)
      y = If(c) <then_branch = t () => (float[?,?] p) { p = ConstantOfShape(outer) },
                 else_branch = e () => (float[?,?] q) {
                   n = Neg(x)
                   inner = Shape(n)
                   q = ConstantOfShape<value = float[1] {1}>(inner)
                 }>
    })",
                R"(
    g (float[B,S] x, bool c) => (float[?,?] y) {
      outer = Shape(x)
      y = If(c) <then_branch = t () => (float[?,?] p) { p = ConstantOfShape(outer) },
                 else_branch = e () => (float[?,?] q) {
                   q = ConstantOfShape<value = float[1] {1}>(outer)
                 }>
    })");
}

}  // namespace
}  // namespace onnxfold
