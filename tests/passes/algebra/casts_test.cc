#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(RemoveCast, RemovesSameType) {
  ExpectRewrite("remove-cast", R"(
    g (float[N] x) => (float[N] y) {
      a = Cast<to = 1>(x)
      y = Exp(a)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Exp(x)
    })");
}

TEST(MergeCasts, RemovesRoundTripThroughWiderType) {
  ExpectRewrite("merge-casts", R"(
    g (float[N] x) => (float[N] y) {
      a = Cast<to = 11>(x)
      b = Cast<to = 1>(a)
      y = Exp(b)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Exp(x)
    })");
}

TEST(MergeCasts, SkipsTypeAfterBool) {
  ExpectRewrite("merge-casts", R"(
    g (bool[N] x) => (float[N] y) {
      a = Cast<to = 7>(x)
      y = Cast<to = 1>(a)
    })",
                R"(
    g (bool[N] x) => (float[N] y) {
      y = Cast<to = 1>(x)
    })");
}

TEST(MergeCasts, UsesTheRangeOfValues) {
  ExpectRewrite("merge-casts", R"(
    g (float[N,3] x) => (int64[N,1] y) {
      i = ArgMax<axis = 1>(x)
      a = Cast<to = 6>(i)
      y = Cast<to = 7>(a)
    })",
                R"(
    g (float[N,3] x) => (int64[N,1] y) {
      y = ArgMax<axis = 1>(x)
    })");
}

TEST(MergeCasts, RefusesTruncation) {
  ExpectRefusal("merge-casts", "int32 does not hold every float", R"(
    g (float[N] x) => (float[N] y) {
      a = Cast<to = 6>(x)
      y = Cast<to = 1>(a)
    })");
}

TEST(MergeCasts, RefusesRounding) {
  ExpectRefusal("merge-casts", "float does not hold every int32", R"(
    g (int32[N] x) => (int32[N] y) {
      a = Cast<to = 1>(x)
      y = Cast<to = 6>(a)
    })");
}

TEST(MergeCasts, RefusesLossOfSign) {
  ExpectRefusal("merge-casts", "uint64 does not hold every int8", R"(
    g (int8[N] x) => (float[N] y) {
      a = Cast<to = 13>(x)
      y = Cast<to = 1>(a)
    })");
}

}  // namespace
}  // namespace onnxfold
