#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

constexpr const char* kRule = "masked-update-to-where";

TEST(MaskedUpdate, AppliesAFunctionEverywhere) {
  ExpectRewrite(kRule, R"(
    g (float[B,S] x, float[B,S] y, bool[B,S] m) => (float[B,S] out) <float two = {2}> {
      z = NonZero(m)
      t = Transpose(z)
      picked = GatherND(x, t)
      logs = Log(picked)
      doubled = Mul(logs, two)
      out = ScatterND(y, t, doubled)
    })",
                R"(
    g (float[B,S] x, float[B,S] y, bool[B,S] m) => (float[B,S] out) <float two = {2}> {
      logs = Log(x)
      doubled = Mul(logs, two)
      out = Where(m, doubled, y)
    })");
}

TEST(MaskedUpdate, AddsAConstantToNarrowRows) {
  ExpectRewrite(kRule, R"(
    g (float[N,2] y, bool[N] m) => (float[N,2] out) <int64[1] width = {2}, float half = {0.5}> {
      z = NonZero(m)
      t = Transpose(z)
      n = Shape<end = 1>(t)
      shape = Concat<axis = 0>(n, width)
      updates = Expand(half, shape)
      out = ScatterND<reduction = "add">(y, t, updates)
    })",
                R"(
    g (float[N,2] y, bool[N] m) => (float[N,2] out) <int64[1] last = {1}, float half = {0.5}> {
      rows = Unsqueeze(m, last)
      sum = Add(y, half)
      out = Where(rows, sum, y)
    })");
}

TEST(MaskedUpdate, SeesThroughAMaskExpandedOverItsRows) {
  ExpectRewrite(kRule, R"(
    g (float[5,3] x, float[5,3] y, bool[5] m) => (float[5,3] out)
      <int64[1] last = {1}, int64[2] shape = {5, 3}, int64[1] flat = {-1}> {
      picked = Compress<axis = 0>(x, m)
      mapped = Tanh(picked)
      updates = Reshape(mapped, flat)
      rows = Unsqueeze(m, last)
      cells = Expand(rows, shape)
      z = NonZero(cells)
      t = Transpose(z)
      out = ScatterND(y, t, updates)
    })",
                R"(
    g (float[5,3] x, float[5,3] y, bool[5] m) => (float[5,3] out)
      <int64[1] last = {1}, int64[2] shape = {5, 3}> {
      rows = Unsqueeze(m, last)
      cells = Expand(rows, shape)
      mapped = Tanh(x)
      out = Where(cells, mapped, y)
    })");
}

TEST(MaskedUpdate, RefusesADivisionThatTheMaskGuards) {
  ExpectRefusal(kRule, "may fail on the rows", R"(
    g (int64[N] x, int64[N] y) => (int64[N] out) <int64 hundred = {100}> {
      z = NonZero(x)
      t = Transpose(z)
      divisors = GatherND(x, t)
      quotients = Div(hundred, divisors)
      out = ScatterND(y, t, quotients)
    })");
}

TEST(MaskedUpdate, RefusesAFunctionThatMixesRows) {
  ExpectRefusal(kRule, "is not elementwise", R"(
    g (float[N] x, bool[N] m) => (float[N] out) {
      z = NonZero(m)
      t = Transpose(z)
      picked = GatherND(x, t)
      mixed = Softmax(picked)
      out = ScatterND(x, t, mixed)
    })");
}

TEST(MaskedUpdate, RefusesUpdatesThatAreUsedInOrder) {
  ExpectRefusal(kRule, "used in order", R"(
    g (float[N] y, bool[N] m, float[K] updates) => (float[N] out) {
      z = NonZero(m)
      t = Transpose(z)
      out = ScatterND(y, t, updates)
    })");
}

TEST(MaskedUpdate, RefusesRowsThatAnotherMaskSelected) {
  ExpectRefusal(kRule, "used in order", R"(
    g (float[N] y, bool[N] m, bool[N] other) => (float[N] out) {
      z = NonZero(m)
      t = Transpose(z)
      picked = Compress<axis = 0>(y, other)
      out = ScatterND(y, t, picked)
    })");
}

TEST(MaskedUpdate, DoesNotRoundALargeInteger) {
  ExpectUnchanged(kRule, R"(
    g (int64[6] y, bool[6] m) => (int64[6] out) {
      z = NonZero(m)
      t = Transpose(z)
      n = Shape<end = 1>(t)
      updates = ConstantOfShape<value = int64[1] {9007199254740993}>(n)
      out = ScatterND(y, t, updates)
    })");
}

TEST(MaskedUpdate, RefusesWideRows) {
  ExpectRefusal(kRule, "would be slower", R"(
    g (float[N,256] y, bool[N] m) => (float[N,256] out) {
      z = NonZero(m)
      t = Transpose(z)
      picked = GatherND(y, t)
      mapped = Tanh(picked)
      out = ScatterND(y, t, mapped)
    })");
}

TEST(ScatterWholeRows, NeedsNoIndexForEachElement) {
  ExpectRewrite("scatter-whole-rows", R"(
    g (float[N,3] y, bool[N] m) => (float[N,3] out) <int64[2] row = {1, 3}> {
      z = NonZero(m)
      t = Transpose(z)
      i = Expand(t, row)
      updates = Cast<to = 1>(i)
      out = ScatterElements<axis = -2>(y, i, updates)
    })",
                R"(
    g (float[N,3] y, bool[N] m) => (float[N,3] out) <int64[2] row = {1, 3}, int64[2] column = {-1, 1}> {
      z = NonZero(m)
      t = Transpose(z)
      i = Expand(t, row)
      updates = Cast<to = 1>(i)
      rows = Reshape(t, column)
      out = ScatterND(y, rows, updates)
    })");
}

TEST(ScatterWholeRows, RefusesIndicesThatMayRepeat) {
  ExpectRefusal("scatter-whole-rows", "may repeat", R"(
    g (float[N,3] y, int64[K,1] rows, float[K,3] updates) => (float[N,3] out) <int64[2] row = {1, 3}> {
      i = Expand(rows, row)
      out = ScatterElements(y, i, updates)
    })");
}

}  // namespace
}  // namespace onnxfold
