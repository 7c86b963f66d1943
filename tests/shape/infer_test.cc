#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ops/contents.h"
#include "tests/support/models.h"

namespace onnxfold {
namespace {

std::string TypeOfY(std::string_view text) { return TypeText(ValueNamed(*ParseModel(text), "y")); }

std::string BoundOfY(std::string_view text) {
  const std::unique_ptr<Model> model = ParseModel(text);
  const std::optional<Dim> bound = UpperBound(ValueNamed(*model, "y").dim(0));
  return bound ? ToString(*bound) : "none";
}

TEST(Infer, FollowsDimsThroughShapeArithmetic) {
  EXPECT_EQ(TypeOfY(R"(
    g (float[B,S,8] x) => (float y) <int64 first = {0}, int64 four = {4}, int64[1] axis = {0}, int64[1] rest = {-1}> {
      shape = Shape(x)
      batch = Gather(shape, first)
      heads = Mul(batch, four)
      leading = Unsqueeze(heads, axis)
      target = Concat<axis = 0>(leading, rest)
      y = Reshape(x, target)
    })"),
            "float[4*B, 2*S]");
}

TEST(Infer, KnowsThatAComputedZeroCopiesADim) {
  EXPECT_EQ(TypeOfY(R"(
    g (float[A,B,C] x, float[C,B,A] like) => (float y) {
      target = Shape(like)
      y = Reshape(x, target)
    })"),
            "float[nonzero_or(C, A), B, nonzero_or(A, C)]");
}

TEST(Infer, KnowsThatDataMayHoldTheLargestInteger) {
  const std::unique_ptr<Model> model = ParseModel(R"(
    g (int64 x) => (bool y) <int64 sentinel = {9223372036854775807}> { y = Equal(x, sentinel) })");
  EXPECT_EQ(ValueNamed(*model, "y").tensor(), nullptr);
}

TEST(Infer, DoesNotEquateDimsThatBroadcastOrHaveNoName) {
  EXPECT_EQ(TypeOfY("g (float[N] a, float[M] b) => (float y) { y = Add(a, b) }"),
            "float[broadcast(N, M)]");
  EXPECT_EQ(TypeOfY("g (float[?] a, float[?] b) => (float y) { y = Add(a, b) }"),
            "float[broadcast(?, ?)]");
}

TEST(Infer, IgnoresAStaleDeclarationUnlessTheOperatorIsUnknown) {
  EXPECT_EQ(TypeOfY("g (float[N] x) => (float[1] y) { y = Relu(x) }"), "float[N]");
  EXPECT_EQ(TypeOfY(R"(<ir_version: 8, opset_import: ["" : 18, "custom" : 1]>
    g (float[N] x) => (float[N,2] y) { y = custom.Pair(x) })"),
            "float[N, 2]");
}

TEST(ValidRows, AreSharedByEverySelectionWithOneMask) {
  const std::unique_ptr<Model> model = ParseModel(R"(
    g (float[2,3] x, float[6] z, float[2,3] m) => (float y) <int64[1] flat = {-1}> {
      coordinates = NonZero(m)
      flags = Cast<to = 9>(m)
      condition = Reshape(flags, flat)
      y = Compress(z, condition)
      ones = Cast<to = 7>(flags)
      count = ReduceSum<keepdims = 0>(ones)
    })");
  const Dim rows = ValueNamed(*model, "y").dim(0);
  EXPECT_TRUE(rows.is_data_dependent());
  EXPECT_EQ(ValueNamed(*model, "coordinates").dim(1), rows);
  EXPECT_EQ(KnownContents(ValueNamed(*model, "count")), std::vector{rows});
}

TEST(ValidRows, HaveBoundsThatFollowTheOperators) {
  EXPECT_EQ(BoundOfY(R"(
    g (float[500] a, bool[500] m, float[30] b, bool[30] k) => (float y) <int64[1] most = {100}> {
      p = Compress(a, m)
      n = Shape(p)
      limit = Min(n, most)
      best, order = TopK(p, limit)
      q = Compress(b, k)
      y = Concat<axis = 0>(best, q)
    })"),
            "130");
  EXPECT_EQ(BoundOfY(R"(
    g (float[B,S] m) => (float y) {
      z = NonZero(m)
      y = Transpose(z)
    })"),
            "B*S");
  EXPECT_EQ(BoundOfY("g (int64 n) => (float y) <int64 one = {1}> { y = Range(one, n, one) }"),
            "none");
}

TEST(InferControlFlow, BoundsAnIfByItsLongerBranch) {
  EXPECT_EQ(BoundOfY(R"(
    g (bool c, float[3,2] a, float[5,2] b) => (float y) {
      y = If(c) <then_branch = t () => (float p) { p = Neg(a) },
                 else_branch = e () => (float q) { q = Neg(b) }>
    })"),
            "5");
}

TEST(InferControlFlow, BoundsACarriedValueThatGrows) {
  const char* text = R"(
    g (bool go, float[1,2] start, float[3,2] more) => (float y) <int64 trips = {4}> {
      y = Loop(trips, go, start) <body = b (int64 i, bool c, float[?,2] so_far) => (bool again, float[?,2] next) {
        again = Identity(c)
        next = Concat<axis = 0>(so_far, more)
      }>
    })";
  EXPECT_EQ(TypeOfY(text), "float[n, 2]");
  EXPECT_EQ(BoundOfY(text), "13");
}

}  // namespace
}  // namespace onnxfold
