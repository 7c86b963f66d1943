#include <cmath>

#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(NonZeroToCompress, SelectsRows) {
  ExpectRewrite("nonzero-to-compress", R"(
    g (float[N,3] x, bool[N] m) => (float[?,3] y) {
      z = NonZero(m)
      t = Transpose(z)
      y = GatherND(x, t)
    })",
                R"(
    g (float[N,3] x, bool[N] m) => (float[?,3] y) { y = Compress<axis = 0>(x, m) })");
}

TEST(NonZeroToCompress, ServesEveryConsumerOfOneNonZero) {
  ExpectRewrite("nonzero-to-compress", R"(
    g (float[B,S,2,3] x, int64[B,S] labels, bool[B,S] m) => (float[?,2,3] y, int64[?] w) {
      z = NonZero(m)
      t = Transpose(z)
      y = GatherND(x, t)
      w = GatherND(labels, t)
    })",
                R"(
    g (float[B,S,2,3] x, int64[B,S] labels, bool[B,S] m) => (float[?,2,3] y, int64[?] w)
      <int64[1] flat = {-1}, int64[3] rows = {-1, 2, 3}> {
      c = Reshape(m, flat)
      r = Reshape(x, rows)
      y = Compress<axis = 0>(r, c)
      w = Compress(labels, c)
    })");
}

TEST(NonZeroToCompress, SeesThroughAColumnAndACastOnAnotherAxis) {
  ExpectRewrite("nonzero-to-compress", R"(
    g (float[2,N] x, bool[N] m) => (float[2,?] y) <int64 first = {0}> {
      z = NonZero(m)
      t = Transpose(z)
      c = Gather<axis = 1>(t, first)
      i = Cast<to = 6>(c)
      y = Gather<axis = -1>(x, i)
    })",
                R"(
    g (float[2,N] x, bool[N] m) => (float[2,?] y) { y = Compress<axis = 1>(x, m) })",
                {.opset = 11});
}

TEST(NonZeroToCompress, SeesThroughFlatIndexArithmetic) {
  ExpectRewrite("nonzero-to-compress", R"(
    g (float[6,4] x, bool[2,3] m) => (float[?,4] y) <int64 zero = {0}, int64 one = {1}, int64 three = {3}> {
      z = NonZero(m)
      row = Gather(z, zero)
      column = Gather(z, one)
      start = Mul(three, row)
      i = Add(column, start)
      y = Gather(x, i)
    })",
                R"(
    g (float[6,4] x, bool[2,3] m) => (float[?,4] y) <int64[1] flat = {-1}> {
      c = Reshape(m, flat)
      y = Compress<axis = 0>(x, c)
    })");
}

TEST(NonZeroToCompress, CountsNanButNotNegativeZero) {
  ExpectRewrite("nonzero-to-compress", R"(
    g (float[4] x, float[4] m) => (float[?,1] y) {
      z = NonZero(m)
      t = Transpose(z)
      y = Gather(x, t)
    })",
                R"(
    g (float[4] x, float[4] m) => (float[?,1] y) <int64[1] last = {1}> {
      c = Cast<to = 9>(m)
      s = Compress<axis = 0>(x, c)
      y = Unsqueeze(s, last)
    })",
                {.trials = {.inputs = {{"m", Floats({4}, {NAN, -0.0F, -1, 0})}}}});
}

TEST(NonZeroToCompress, CountsByASum) {
  ExpectRewrite("nonzero-to-compress", R"(
    g (bool[N] m) => (int64[1] y) {
      z = NonZero(m)
      y = Shape<start = 1>(z)
    })",
                R"(
    g (bool[N] m) => (int64[1] y) {
      ones = Cast<to = 7>(m)
      y = ReduceSum<keepdims = 1>(ones)
    })");
}

TEST(NonZeroToCompress, DoesNotCountFromDataThatNeedsTheCount) {
  ExpectRewrite("nonzero-to-compress", R"(
    g (int64[N] x, bool[N] m) => (int64[?] y) {
      z = NonZero(m)
      n = Shape<start = 1>(z)
      shifted = Add(x, n)
      t = Transpose(z)
      y = GatherND(shifted, t)
    })",
                R"(
    g (int64[N] x, bool[N] m) => (int64[?] y) {
      ones = Cast<to = 7>(m)
      n = ReduceSum<keepdims = 1>(ones)
      shifted = Add(x, n)
      y = Compress<axis = 0>(shifted, m)
    })");
}

TEST(NonZeroToCompress, RefusesOneColumnOfSeveral) {
  ExpectRefusal("nonzero-to-compress", "needs the coordinates themselves", R"(
    g (float[3,4] x, bool[3,3] m) => (float[?,4] y) <int64 one = {1}> {
      z = NonZero(m)
      column = Gather(z, one)
      y = Gather(x, column)
    })");
}

TEST(NonZeroToCompress, RefusesAMaskNarrowerThanTheData) {
  ExpectRefusal("nonzero-to-compress", "needs the coordinates themselves", R"(
    g (float[3,4] x, bool[3,2] m) => (float[?] y) {
      z = NonZero(m)
      t = Transpose(z)
      y = GatherND(x, t)
    })");
}

TEST(CountBySum, ReplacesACompressThatIsOnlyMeasured) {
  ExpectRewrite("count-by-sum", R"(
    g (float[N,3] x, bool[N] m) => (int64[2] y) {
      s = Compress<axis = 0>(x, m)
      y = Shape(s)
    })",
                R"(
    g (float[N,3] x, bool[N] m) => (int64[2] y) <int64[1] width = {3}> {
      ones = Cast<to = 7>(m)
      n = ReduceSum<keepdims = 1>(ones)
      y = Concat<axis = 0>(n, width)
    })");
}

TEST(CountBySum, RefusesAConditionThatMayBeTooLong) {
  ExpectRefusal("count-by-sum", "may be longer", R"(
    g (float[N] x, bool[M] m) => (int64 y) {
      s = Compress(x, m)
      y = Size(s)
    })");
}

TEST(ConstantCompress, BecomesAGatherOfTheFlattenedData) {
  ExpectRewrite("constant-compress", R"(
    g (float[2,3] x) => (float[?] y) <bool[4] m = {1, 0, 1, 1}> { y = Compress(x, m) })",
                R"(
    g (float[2,3] x) => (float[?] y) <int64[1] flat = {-1}, int64[3] i = {0, 2, 3}> {
      r = Reshape(x, flat)
      y = Gather<axis = 0>(r, i)
    })");
}

TEST(ConstantCompress, RefusesRowsOfStrings) {
  ExpectRefusal("constant-compress", "only the first string", R"(
    g (string[3,2] x) => (string[?,2] y) <bool[3] m = {1, 0, 1}> { y = Compress<axis = 0>(x, m) })");
}

TEST(ConstantCompress, RefusesAnAxisThatMayBeShorter) {
  ExpectRefusal("constant-compress", "may be longer", R"(
    g (float[N] x) => (float[?] y) <bool[3] m = {1, 0, 1}> { y = Compress<axis = 0>(x, m) })");
}

}  // namespace
}  // namespace onnxfold
