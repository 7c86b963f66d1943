#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(GatherByRange, GoesIfItTakesEveryRow) {
  ExpectRewrite("gather-by-range", R"(
    g (float[N] x) => (float[N] y) <int64 zero = {0}, int64 one = {1}> {
      n = Size(x)
      all = Range(zero, n, one)
      rows = Gather(x, all)
      y = Relu(rows)
    })",
                "g (float[N] x) => (float[N] y) { y = Relu(x) }");
}

TEST(GatherByRange, BecomesASlice) {
  ExpectRewrite("gather-by-range", R"(
    g (float[64,2] table, float[N] x) => (float[?,2] y) <int64 zero = {0}, int64 two = {2}> {
      n = Size(x)
      even = Range(zero, n, two)
      y = Gather(table, even)
    })",
                R"(
    g (float[64,2] table, float[N] x) => (float[?,2] y) <int64[1] zero = {0}, int64[1] two = {2}> {
      n = Size(x)
      end = Unsqueeze(n, zero)
      y = Slice(table, zero, end, zero, two)
    })");
}

TEST(GatherByRange, RefusesNegativeBounds) {
  ExpectRefusal("gather-by-range", "negative", R"(
    g (float[N] x) => (float[?] y) <int64 last = {-1}, int64 one = {1}> {
      n = Size(x)
      wrapping = Range(last, n, one)
      y = Gather(x, wrapping)
    })");
}

TEST(IndexIntoRange, ShortensTheRange) {
  ExpectRewrite("index-into-range", R"(
    g (float[N] x) => (int64[?] y)
      <int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64[1] from = {2}, int64[1] to = {9223372036854775807}> {
      n = Size(x)
      limit = Add(n, two)
      all = Range(zero, limit, one)
      y = Slice(all, from, to)
    })",
                R"(
    g (float[N] x) => (int64[?] y) <int64 one = {1}, int64 two = {2}> {
      n = Size(x)
      limit = Add(n, two)
      y = Range(two, limit, one)
    })");
}

TEST(IndexIntoRange, GivesBackTheIndices) {
  ExpectRewrite("index-into-range", R"(
    g (float[N] x, bool[3] pick) => (int64[3] y) <int64 zero = {0}, int64 one = {1}> {
      n = Size(x)
      all = Range(zero, n, one)
      indices = Cast<to = 7>(pick)
      y = Gather(all, indices)
    })",
                "g (float[N] x, bool[3] pick) => (int64[3] y) { y = Cast<to = 7>(pick) }");
}

TEST(IndexIntoRange, RefusesIndicesThatMayWrapAround) {
  ExpectRefusal("index-into-range", "negative", R"(
    g (float[N] x, int64[3] indices) => (int64[3] y) <int64 zero = {0}, int64 one = {1}> {
      n = Size(x)
      all = Range(zero, n, one)
      y = Gather(all, indices)
    })");
}

}  // namespace
}  // namespace onnxfold
