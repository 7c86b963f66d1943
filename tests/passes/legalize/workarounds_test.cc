#include "absl/strings/str_cat.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

RuleTest OnLiteRt(Trials trials = {}) { return {.trials = std::move(trials), .target = "litert"}; }

TEST(SplitToSlices, CutsEachPiece) {
  constexpr const char* kSplit = R"(
    g (float[N,5] x) => (float[N,2] a, float[N,3] b) <int64[2] sizes = {2, 3}> {
      a, b = Split<axis = -1>(x, sizes)
    })";
  ExpectRewrite("split-to-slices", kSplit, R"(
    g (float[N,5] x) => (float[N,2] a, float[N,3] b)
        <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] five = {5}> {
      a = Slice(x, zero, two, one)
      b = Slice(x, two, five, one)
    })",
                OnLiteRt());
  ExpectUnchanged("split-to-slices", kSplit, {.target = "tvm"});
}

TEST(SplitToSlices, RefusesComputedSizes) {
  ExpectRefusal("split-to-slices", "not constant", R"(
    g (float[N] x) => (float[?] a, float[?] b) { a, b = Split<num_outputs = 2>(x) })",
                OnLiteRt());
}

TEST(ReshapingToReshape, SpellsOutTheShape) {
  ExpectRewrite("reshaping-to-reshape",
                "g (float[2,3,4] x) => (float[6,4] y) { y = Flatten<axis = 2>(x) }",
                "g (float[2,3,4] x) => (float[6,4] y) <int64[2] s = {6, 4}> { y = Reshape(x, s) }",
                OnLiteRt());
  ExpectRefusal("reshaping-to-reshape", "not fixed",
                "g (float[N,3,4] x) => (float[N,12] y) { y = Flatten(x) }", OnLiteRt());
}

TEST(WriteOutDims, ReplacesWhatARuntimeWouldWorkOut) {
  const auto reshape = [](std::string_view batch, std::string_view target) {
    return absl::StrCat("g (float[", batch, ",3,4] x) => (float[", batch, ",12] y) <int64[2] s = {",
                        target, "}> { y = Reshape(x, s) }");
  };
  ExpectRewrite("write-out-dims", reshape("2", "0, -1"), reshape("2", "2, 12"), OnLiteRt());
  ExpectUnchanged("write-out-dims", reshape("N", "0, -1"), OnLiteRt());
}

TEST(ExpandOperands, GivesThemTheResultsShape) {
  ExpectRewrite("expand-operands", R"(
    g (bool[2,1] c, float[2,3] a, float b) => (float[2,3] y) { y = Where(c, a, b) })",
                R"(
    g (bool[2,1] c, float[2,3] a, float b) => (float[2,3] y) <int64[2] s = {2, 3}> {
      all_c = Expand(c, s)
      all_b = Expand(b, s)
      y = Where(all_c, a, all_b)
    })",
                OnLiteRt());
}

TEST(ExpandOperands, ComputesAShapeThatNoOperandHas) {
  ExpectRewrite("expand-operands", R"(
    g (bool[N,1] c, float[M] a) => (float[N,M] y) { y = Where(c, a, a) })",
                R"(
    g (bool[N,1] c, float[M] a) => (float[N,M] y) {
      of_a = Shape(a)
      all_c = Expand(c, of_a)
      s = Shape(all_c)
      first = Expand(a, s)
      second = Expand(a, s)
      y = Where(all_c, first, second)
    })",
                OnLiteRt());
}

TEST(ExpandOperands, LeavesWhatTheTargetGetsRight) {
  ExpectUnchanged(
      "expand-operands",
      "g (bool[N] c, float[N] a, float b) => (float[N] y) { d = Add(a, b) y = Where(c, a, d) }",
      OnLiteRt());
}

TEST(CopyForwardedInputs, AddsAnIdentity) {
  const auto loop = [](std::string_view output, std::string_view copy) {
    return absl::StrCat(R"(
      g (float x, int64 n) => (float y) {
        y = Loop(n, "", x) <body = b (int64 i, bool go, float v) => (bool )",
                        output, ", float w) { w = Neg(v) ", copy, " }> }");
  };
  ExpectRewrite("copy-forwarded-inputs", loop("go", ""), loop("on", "on = Identity(go)"),
                {.target = "openvino"});
  ExpectUnchanged("copy-forwarded-inputs", loop("go", ""), {.target = "tensorrt"});
}

TEST(StateScoreThreshold, LetsEveryScorePass) {
  constexpr const char* kNms = R"(
    g (float[1,2,4] b, float[1,1,2] s) => (int64[?,3] y) <int64[1] most = {2}, float overlap = {1}> {
      y = NonMaxSuppression(b, s, most, overlap)
    })";
  const Tensor scores = Floats({1, 1, 2}, {-std::numeric_limits<float>::infinity(), -1});
  ExpectRewrite("state-score-threshold", kNms, R"(
    g (float[1,2,4] b, float[1,1,2] s) => (int64[?,3] y)
        <int64[1] most = {2}, float overlap = {1}, float lowest = {-3.40282347e38}, float all = {-inf}> {
      finite = Max(s, lowest)
      y = NonMaxSuppression(b, finite, most, overlap, all)
    })",
                {.trials = {.inputs = {{"s", scores}}}, .target = "tensorrt"});
  ExpectUnchanged("state-score-threshold", kNms, {.target = "openvino"});
}

constexpr const char* kLookUp = R"(
  g (float[3] x, int64 i, int64 d) => (float y) <int64 three = {3}> {
    c = Less(i, three)
    y = If(c) <then_branch = t () => (float a) { q = Div(i, d) a = Gather(x, q) },
               else_branch = e () => (float b) { b = ReduceSum<keepdims = 0>(x) }>
  })";

TEST(IfToWhere, MakesTheBranchThatIsNotTakenSafe) {
  for (const auto& [index, divisor] : {std::pair(2, 1), std::pair(99, 1), std::pair(99, 0)}) {
    ExpectRewrite("if-to-where", kLookUp, R"(
      g (float[3] x, int64 i, int64 d) => (float y)
          <int64 zero = {0}, int64 one = {1}, int64 three = {3}> {
        c = Less(i, three)
        divisor = Where(c, d, one)
        q = Div(i, divisor)
        index = Where(c, q, zero)
        a = Gather(x, index)
        b = ReduceSum<keepdims = 0>(x)
        y = Where(c, a, b)
      })",
                  OnLiteRt({.inputs = {{"i", Int64s({}, {index})}, {"d", Int64s({}, {divisor})}}}));
  }
  ExpectUnchanged("if-to-where", kLookUp, {.target = "openvino"});
}

TEST(IfToWhere, RefusesWhatCannotAlwaysRun) {
  ExpectRefusal("if-to-where", "may fail", R"(
    g (float[N] x, bool c) => (float[?] y) <int64[1] s = {4}> {
      y = If(c) <then_branch = t () => (float[4] a) { a = Reshape(x, s) },
                 else_branch = e () => (float[1] b) { b = ReduceSum(x) }>
    })",
                OnLiteRt());
  ExpectRefusal("if-to-where", "may fail", R"(
    g (float[2,3] x, int64 axis, bool c) => (float[2,3] y) {
      y = If(c) <then_branch = t () => (float[2,3] a) { a = CumSum(x, axis) },
                 else_branch = e () => (float[2,3] b) { b = Neg(x) }>
    })",
                OnLiteRt());
  ExpectRefusal("if-to-where", "different shapes", R"(
    g (float[2] x, bool c) => (float[?] y) {
      y = If(c) <then_branch = t () => (float[2] a) { a = Neg(x) },
                 else_branch = e () => (float[4] b) { b = Concat<axis = 0>(x, x) }>
    })",
                OnLiteRt());
}

}  // namespace
}  // namespace onnxfold
