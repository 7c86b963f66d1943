#include "tests/passes/legalize/targets.h"

namespace onnxfold {
namespace {

constexpr const char* kNoNegatives = R"("limits": {"Gather": {"negative_indices": false}})";
constexpr const char* kLookUp = "g (float[5] x, int64[2] i) => (float[2] y) { y = Gather(x, i) }";

Trials WithIndices(Ints dims, const Ints& indices) {
  return {.inputs = {{"i", Int64s(std::move(dims), indices)}}};
}

TEST(WrapNegativeIndices, ConstantsCostNothing) {
  ExpectRewrite("wrap-negative-indices",
                "g (float[5] x) => (float[2] y) <int64[2] i = {-1, 2}> { y = Gather(x, i) }",
                "g (float[5] x) => (float[2] y) <int64[2] i = {4, 2}> { y = Gather(x, i) }",
                On(kNoNegatives));
}

TEST(WrapNegativeIndices, ComputedOnesTakeAMod) {
  ExpectRewrite("wrap-negative-indices", kLookUp, R"(
    g (float[5] x, int64[2] i) => (float[2] y) <int64 n = {5}> { k = Mod(i, n) y = Gather(x, k) })",
                On(kNoNegatives, 18, WithIndices({2}, {-5, 4})));
}

TEST(WrapNegativeIndices, AvoidsModAtLowPrecision) {
  ExpectRewrite(
      "wrap-negative-indices", kLookUp, R"(
    g (float[5] x, int64[2] i) => (float[2] y) <int64 n = {5}, int64 lo = {-1}, int64 zero = {0}> {
      sign = Clip(i, lo, zero)
      shift = Mul(sign, n)
      moved = Sub(i, shift)
      k = Max(moved, zero)
      y = Gather(x, k)
    })",
      On(std::string(kNoNegatives) + R"(, "low_precision": true)", 18, WithIndices({2}, {-5, 4})));
}

TEST(WrapNegativeIndices, LeavesThoseThatCannotBeNegative) {
  ExpectUnchanged("wrap-negative-indices",
                  "g (float[5] x) => (float[1] y) { i = ArgMax(x) y = Gather(x, i) }",
                  On(kNoNegatives));
  ExpectUnchanged("wrap-negative-indices", kLookUp, On(""));
}

TEST(UnscalarIndices, GathersAListAndSqueezes) {
  ExpectRewrite("unscalar-indices",
                "g (float[N,3] x, int64 i) => (float[N] y) { y = Gather<axis = -1>(x, i) }", R"(
    g (float[N,3] x, int64 i) => (float[N] y) <int64[1] zero = {0}, int64[1] one = {1}> {
      list = Unsqueeze(i, zero)
      column = Gather<axis = 1>(x, list)
      y = Squeeze(column, one)
    })",
                On(R"("limits": {"Gather": {"scalar_indices": false}})"));
}

TEST(FlattenIndexing, GatherNDWithBatchDims) {
  ExpectRewrite("flatten-indexing", R"(
    g (float[2,3,4,5] x, int64[2,1,2] i) => (float[2,1,5] y) { y = GatherND<batch_dims = 1>(x, i) })",
                R"(
    g (float[2,3,4,5] x, int64[2,1,2] i) => (float[2,1,5] y)
        <int64[2] dims = {3, 4}, int64[2] strides = {4, 1}, int64[1] last = {2},
         int64[2,1] batches = {0, 12}> {
      rows = Flatten<axis = 3>(x)
      wrapped = Mod(i, dims)
      terms = Mul(wrapped, strides)
      inner = ReduceSum<keepdims = 0>(terms, last)
      flat = Add(inner, batches)
      y = Gather<axis = 0>(rows, flat)
    })",
                On(R"("lacks": ["GatherND"])", 18, WithIndices({2, 1, 2}, {-1, 2, 1, -4})));
}

TEST(FlattenIndexing, GatherElementsOfFewerRowsThanTheData) {
  ExpectRewrite("flatten-indexing", R"(
    g (float[3,4] x, int64[2,1] i) => (float[2,1] y) { y = GatherElements<axis = 1>(x, i) })",
                R"(
    g (float[3,4] x, int64[2,1] i) => (float[2,1] y)
        <int64 n = {4}, int64[1] size = {12}, int64[2,1] rows = {0, 4}> {
      all = Reshape(x, size)
      wrapped = Mod(i, n)
      flat = Add(wrapped, rows)
      y = Gather<axis = 0>(all, flat)
    })",
                On(R"("lacks": ["GatherElements"])", 18, WithIndices({2, 1}, {-1, 2})));
}

constexpr const char* kCompress =
    "g (float[N,2] x, bool[N] c) => (float[?,2] y) { y = Compress<axis = 0>(x, c) }";

TEST(FlattenIndexing, CompressGathersByNonZero) {
  ExpectRewrite("flatten-indexing", kCompress, R"(
    g (float[N,2] x, bool[N] c) => (float[?,2] y) <int64[1] zero = {0}> {
      row = NonZero(c)
      i = Squeeze(row, zero)
      y = Gather<axis = 0>(x, i)
    })",
                On(R"("lacks": ["Compress"])"));
}

TEST(FlattenIndexing, RefusesAFormThatIsNoBetter) {
  ExpectRefusal("flatten-indexing", "has no NonZero", kCompress,
                On(R"("lacks": ["Compress", "NonZero"])"));
}

constexpr const char* kNoReduction = R"("limits": {
    "ScatterElements": {"attributes": {"reduction": ["none"]}},
    "ScatterND": {"attributes": {"reduction": []}}})";

TEST(FlattenIndexing, AScatterAddsByComparingPositions) {
  ExpectRewrite("flatten-indexing", R"(
    g (float[3] x, int64[4] i, float[4] u) => (float[3] y) {
      y = ScatterElements<reduction = "add">(x, i, u)
    })",
                R"(
    g (float[3] x, int64[4] i, float[4] u) => (float[3] y)
        <int64 n = {3}, int64[1] first = {0}, int64[1] second = {1}, int64[3] all = {0, 1, 2},
         float zero = {0}> {
      wrapped = Mod(i, n)
      column = Unsqueeze(wrapped, second)
      hits = Equal(column, all)
      updates = Unsqueeze(u, second)
      terms = Where(hits, updates, zero)
      sums = ReduceSum<keepdims = 0>(terms, first)
      y = Add(x, sums)
    })",
                On(kNoReduction, 18, WithIndices({4}, {2, -1, 0, 2})));
  ExpectRefusal("flatten-indexing", "too long", R"(
    g (float[N] x, int64[4] i, float[4] u) => (float[N] y) {
      y = ScatterElements<reduction = "add">(x, i, u)
    })",
                On(kNoReduction));
}

TEST(DropDefaultAttributes, DropsOnlyWhatChangesNothing) {
  const auto scatter = [](const std::string& attributes) {
    return "g (float[3] x, int64[1,1] i, float[1] u) => (float[3] y) { y = ScatterND" + attributes +
           "(x, i, u) }";
  };
  ExpectRewrite("drop-default-attributes", scatter(R"(<reduction = "none">)"), scatter(""),
                On(kNoReduction));
  ExpectUnchanged("drop-default-attributes", scatter(R"(<reduction = "add">)"), On(kNoReduction));
}

TEST(SliceToPositions, GathersBackwards) {
  const RuleTest test = On(R"("limits": {"Slice": {"negative_steps": false}})");
  ExpectRewrite("slice-to-positions", R"(
    g (float[5] x) => (float[3] y) <int64[1] s = {-1}, int64[1] e = {-9}, int64[1] t = {-2}> {
      y = Slice(x, s, e, , t)
    })",
                R"(
    g (float[5] x) => (float[3] y) <int64[3] i = {4, 2, 0}> { y = Gather<axis = 0>(x, i) })",
                test);
  ExpectRefusal("slice-to-positions", "step is computed", R"(
    g (float[5] x, int64[1] t) => (float[?] y) <int64[1] s = {2}, int64[1] e = {0}> {
      y = Slice(x, s, e, , t)
    })",
                test);
}

TEST(SliceToPositions, KeepsAnEmptyRangeEmpty) {
  ExpectRewrite("slice-to-positions", R"(
    g (float[N,5,2] x) => (float[N,0,2] y)
        <int64[2] s = {0, 1}, int64[2] e = {0, -9}, int64[2] a = {1, 2}, int64[2] t = {2, -1}> {
      y = Slice(x, s, e, a, t)
    })",
                R"(
    g (float[N,5,2] x) => (float[N,0,2] y)
        <int64[1] zero = {0}, int64[1] a = {1}, int64[1] t = {2}, int64[2] i = {1, 0}> {
      none = Slice(x, zero, zero, a, t)
      y = Gather<axis = 2>(none, i)
    })",
                On(R"("limits": {"Slice": {"negative_steps": false}})"));
}

TEST(PlainCumSum, ShiftsAnExclusiveSum) {
  const RuleTest test = On(R"("limits": {"CumSum": {"attributes": {"exclusive": [0]}}})");
  ExpectRewrite("plain-cumsum", R"(
    g (float[N] x) => (float[N] y) <int64 a = {0}> { y = CumSum<exclusive = 1>(x, a) })",
                R"(
    g (float[N] x) => (float[N] y)
        <int64 a = {0}, int64[2] pads = {1, 0}, int64[1] zero = {0}, int64[1] last = {-1}> {
      padded = Pad(x, pads)
      shifted = Slice(padded, zero, last, zero)
      y = CumSum(shifted, a)
    })",
                test);
  ExpectRefusal("plain-cumsum", "axis is computed",
                "g (float[N] x, int64 a) => (float[N] y) { y = CumSum<exclusive = 1>(x, a) }",
                test);
}

}  // namespace
}  // namespace onnxfold
