#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(AbsorbNot, CancelsNot) {
  ExpectRewrite("absorb-not", R"(
    g (bool[N] x) => (float[N] y) {
      a = Not(x)
      b = Not(a)
      y = Cast<to = 1>(b)
    })",
                R"(
    g (bool[N] x) => (float[N] y) {
      y = Cast<to = 1>(x)
    })");
}

TEST(AbsorbNot, TurnsIntegerComparison) {
  ExpectRewrite("absorb-not", R"(
    g (int64[N] a, int64[N] b) => (bool[N] y) {
      c = Less(a, b)
      y = Not(c)
    })",
                R"(
    g (int64[N] a, int64[N] b) => (bool[N] y) {
      y = GreaterOrEqual(a, b)
    })");
}

TEST(AbsorbNot, RefusesFloats) {
  ExpectRefusal("absorb-not", "NaN", R"(
    g (float[N] a, float[N] b) => (bool[N] y) {
      c = Less(a, b)
      y = Not(c)
    })");
}

TEST(RemoveDecidedWhere, TakesTheChosenBranch) {
  ExpectRewrite("remove-decided-where", R"(
    g (float[N] a, float[N] b) => (float[N] y)
    <bool no = {0}> {
      w = Where(no, a, b)
      y = Exp(w)
    })",
                R"(
    g (float[N] a, float[N] b) => (float[N] y) {
      y = Exp(b)
    })");
}

TEST(RemoveDecidedWhere, RefusesToNarrow) {
  ExpectRefusal("remove-decided-where", "widen", R"(
    g (bool[N] c, float a) => (float[N] y) {
      y = Where(c, a, a)
    })");
}

TEST(SwapWhere, SwapsBranches) {
  ExpectRewrite("swap-where", R"(
    g (bool[N] c, float[N] a, float b) => (float[N] y) {
      n = Not(c)
      y = Where(n, a, b)
    })",
                R"(
    g (bool[N] c, float[N] a, float b) => (float[N] y) {
      y = Where(c, b, a)
    })");
}

}  // namespace
}  // namespace onnxfold
