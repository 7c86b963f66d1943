// Ranks, empty tensors, types, missing operators and Loops.
#include <limits>

#include "absl/strings/substitute.h"
#include "tests/passes/legalize/targets.h"

namespace onnxfold {
namespace {

// The whole pipeline, which fails if it leaves anything for the target to refuse.
void ExpectLegalized(std::string_view text, const RuleTest& test) {
  const std::string original = Serialized(text, test.opset);
  std::string result = original;
  const absl::StatusOr<Report> report = OptimizeSerialized(result, {.target = test.target});
  ASSERT_TRUE(report.ok()) << report.status() << text;
  EXPECT_EQ(CheckerComplaint(result), "");
  ExpectSameResults(original, result, test.trials);
}

TEST(LowerRank, MergesAxesThatStayTogether) {
  ExpectRewrite("lower-rank", R"(
    g (float[1,16,16,3] x) => (float[4,64,3] y)
        <int64[6] apart = {1, 2, 8, 2, 8, 3}, int64[3] windows = {4, 64, 3}> {
      a = Reshape(x, apart)
      b = Transpose<perm = [0, 1, 3, 2, 4, 5]>(a)
      y = Reshape(b, windows)
    })",
                R"(
    g (float[1,16,16,3] x) => (float[4,64,3] y)
        <int64[4] apart = {2, 8, 2, 24}, int64[3] windows = {4, 64, 3}> {
      a = Reshape(x, apart)
      b = Transpose<perm = [0, 2, 1, 3]>(a)
      y = Reshape(b, windows)
    })",
                On(R"("max_rank": 4)"));
}

TEST(LowerRank, ServesEachKindOfOperator) {
  for (const char* body : {
           "b = Transpose<perm = [0, 1, 4, 2, 5, 3]>(a)",
           "b = Transpose<perm = [0, 5, 4, 3, 2, 1]>(a)",
           "m = ReduceMax(a, odd) b = Sub(a, m)",
           "m = ReduceMean(a, pair) t = Transpose<perm = [0, 1, 2, 3, 5, 4]>(m) b = MatMul(a, t)",
           "m = ReduceSum(a, odd) s = Shape(a) b = Expand(m, s)",
           "b = Slice(a, ones, odd, odd)",
           "b = Gather<axis = 2>(a, pairs)",
           "r = Relu(a) b = Concat<axis = -2>(a, r)",
           "b = Tile(a, repeats)",
           R"(b = Pad<mode = "edge">(a, pads))",
           "b = Softmax<axis = 3>(a)",
       }) {
    const std::string text = absl::Substitute(R"(
      g (float[N,48] x) => (float[?] y)
          <int64[6] apart = {0, 2, 3, 4, 2, 1}, int64[1] flat = {-1}, int64[3] odd = {1, 2, 4},
           int64[2] pair = {1, 3}, int64[3] ones = {0, 1, 1}, int64[2,2] pairs = {2, 0, 0, 1},
           int64[6] repeats = {1, 2, 2, 1, 2, 3}, int64[12] pads = {0, 1, 0, 2, 1, 0, 0, 1, 1, 0, 0, 1}> {
        a = Reshape(x, apart)
        $0
        y = Reshape(b, flat)
      })",
                                              body);
    for (const char* limit : {R"("max_rank": 3)", R"("max_rank": 5)"}) {
      ExpectLegalized(text, On(limit, 18, {.tries_empty_dims = false}));
    }
  }
}

TEST(LowerRank, DoesNotTruncateIntegersTwice) {
  ExpectUnchanged("lower-rank", R"(
    g (int32[2,2,2,2] x) => (int32[2,2] y) <int64[2] axes = {0, 2}> {
      y = ReduceL2<keepdims = 0>(x, axes)
    })",
                  On(R"("limits": {"ReduceL2": {"max_rank": 3}})"));
}

TEST(LowerRank, RefusesAReshapeThatWouldMisreadAZero) {
  ExpectRefusal("lower-rank", "--opset 14", R"(
    g (float[A,B,C,D] x) => (float[A,B,C,D] y) { y = Relu(x) })",
                On(R"("max_rank": 3)", 13));
}

TEST(LowerRank, GivesUpWhereEveryStepFails) {
  ExpectUnchanged("lower-rank", R"(
    g (float[1,4,1,2] a, float[4,N,4,M,2] b) => (float[4,?,4,M,2] y) { y = Max(a, b) })",
                  On(R"("max_rank": 3)", 13));
}

constexpr const char* kNoEmpty = R"("zero_size_tensors": false)";

TEST(AvoidEmptyTensors, ResizeOmitsOrFillsItsRegion) {
  const auto resize = [](std::string_view region, std::string_view name) {
    return absl::Substitute(R"(
      g (float[2,3] x) => (float[2,6] y) <float[2] scales = {1, 2} $0> { y = Resize(x, $1, scales) })",
                            region, name);
  };
  const std::string empty = resize(", float[0] roi = {}", "roi");
  ExpectRewrite("avoid-empty-tensors", empty, resize("", ""), On(kNoEmpty));
  ExpectRewrite("avoid-empty-tensors", empty, resize(", float[4] roi = {0, 0, 1, 1}", "roi"),
                On(kNoEmpty, 11));
}

TEST(AvoidEmptyTensors, NothingReadsThem) {
  for (const char* body : {
           "y = Concat<axis = 1>(none, x)",
           "y, b = Split<axis = 1>(x, sizes)",
           "s = ReduceSum(none, one) y = Add(x, s)",
           "p = Pad(none, pads) y = Add(x, p)",
           "p = MatMul(none, w) y = Add(x, p)",
       }) {
    ExpectLegalized(absl::Substitute(R"(
      g (float[N,3] x) => (float[N,3] y)
          <int64[1] one = {1}, int64[2] sizes = {3, 0}, int64[4] pads = {0, 1, 0, 0}, float[0,3] w = {}> {
        none = Slice(x, one, one, one)
        $0
      })",
                                     body),
                    On(kNoEmpty, 18, {.tries_empty_dims = false}));
  }
}

TEST(AvoidEmptyTensors, RefusesToDropAPieceThatIsRead) {
  ExpectRefusal("avoid-empty-tensors", "is needed", R"(
    g (float[N,3] x) => (float[N,3] a, float[N,0] b) <int64[2] sizes = {3, 0}> {
      a, b = Split<axis = 1>(x, sizes)
    })",
                On(kNoEmpty));
}

constexpr const char* kNarrowed = R"("int64": "narrowed")";

TEST(NarrowSentinels, BringsBoundsInRange) {
  const auto tail = [](std::string_view end) {
    return absl::Substitute(R"(
      g (float[N,N] x, int64[1] i) => (float[?,?] y) <int64[2] s = {0, 1}, int64[1] open = {$0}> {
        e = Concat<axis = 0>(i, open)
        y = Slice(x, s, e)
      })",
                            end);
  };
  ExpectRewrite("narrow-sentinels", tail("9223372036854775807"), tail("2147483647"), On(kNarrowed));
}

TEST(NarrowSentinels, RefusesANumberThatCounts) {
  for (const char* op : {"Add", "Min"}) {
    ExpectRefusal(
        "narrow-sentinels", "itself is needed",
        absl::Substitute("g (int64[2] x) => (int64[2] y) <int64 c = {5000000000}> { y = $0(x, c) }",
                         op),
        On(kNarrowed));
  }
}

TEST(ChangeType, ComputesInInt32WhereThatFits) {
  const RuleTest test = On(R"("int64": "none")");
  ExpectRewrite("change-type", R"(
    g (float[9] x) => (int64[1] y) <int64 c = {3}> { i = ArgMax(x) j = Mul(i, c) y = Add(j, c) })",
                R"(
    g (float[9] x) => (int64[1] y) <int32 c = {3}> {
      i = ArgMax(x)
      narrow = Cast<to = 6>(i)
      j = Mul(narrow, c)
      k = Add(j, c)
      y = Cast<to = 7>(k)
    })",
                test);
  ExpectRefusal("change-type", "may not fit",
                "g (int32[2] x) => (int64[2] y) { w = Cast<to = 7>(x) y = Mul(w, w) }", test);
}

TEST(ChangeType, CountsInFloatsOnlyWhileTheyAreExact) {
  const auto count = [](int length) {
    return absl::Substitute(R"(
      g (bool[$0] x) => (int64[$0] y) <int64 a = {0}> { n = Cast<to = 7>(x) y = CumSum(n, a) })",
                            length);
  };
  const RuleTest test = On(R"("low_precision": true, "limits": {"CumSum": {"types": ["float"]}})");
  ExpectLegalized(count(2048), test);
  ExpectRefusal("change-type", "", count(2049), test);
}

TEST(Decompose, UsesTheFunctionBodyOfALaterOpset) {
  ExpectRewrite("decompose", "g (float[N] x) => (float[N] y) { y = Softsign(x) }", R"(
    g (float[N] x) => (float[N] y) <float one = {1}> { a = Abs(x) b = Add(one, a) y = Div(x, b) })",
                On(R"("lacks": ["Softsign"])", 11));
}

TEST(Decompose, GoesOnUntilTheTargetHasEverything) {
  const Trials large = {.inputs = {{"x", Floats({3}, {-200, 1, 200})}}};
  ExpectLegalized("g (float[3] x) => (float[3] y) { y = Mish(x) }",
                  On(R"("lacks": ["Mish", "Softplus", "Abs", "Neg", "Relu"])", 18, large));
  ExpectLegalized(R"(
    g (bool[N] c, int64[N] i) => (bool[N] y, int64[N] r) <int64 n = {3}> {
      y = Not(c)
      r = Mod<fmod = 1>(i, n)
    })",
                  On(R"("lacks": ["Not", "Xor", "Mod"])"));
}

TEST(Decompose, WritesOutRecurrentLayers) {
  const auto layer = [](std::string_view call, int gates, std::string_view length = "3") {
    return absl::Substitute(R"(
      g (float[$3,N,4] x, float[2,$1,2] w, float[2,$1,2] r, float[2,$2] b, float[2,N,2] first,
         float[4,2] narrow) => (float[$3,2,N,2] y, float[2,N,2] h) {
        z = MatMul(x, narrow)
        y, h = $0, hidden_size = 2, direction = "bidirectional">(z, w, r, b, , first)
      })",
                            call, 2 * gates, 4 * gates, length);
  };
  const RuleTest test = On(R"("lacks": ["GRU", "LSTM", "RNN"])", 18, {.tries_empty_dims = false});
  ExpectLegalized(layer("LSTM<input_forget = 0", 4), test);
  ExpectLegalized(layer("GRU<linear_before_reset = 0", 3), test);
  ExpectLegalized(layer("GRU<linear_before_reset = 1", 3), test);
  ExpectLegalized(layer("RNN<layout = 0", 1), test);
  ExpectRefusal("decompose", "no fixed length", layer("RNN<layout = 0", 1, "T"), test);
  ExpectRefusal("decompose", "plain layer", layer("RNN<clip = 1.0", 1), test);
}

TEST(Decompose, AClipWithOneBoundStillClipsAnInfinity) {
  const float infinity = std::numeric_limits<float>::infinity();
  ExpectLegalized("g (float[2] x) => (float[2] y) <float lo = {1}> { y = Clip(x, lo) }",
                  On(R"("lacks": ["Clip"])", 18, {.inputs = {{"x", Floats({2}, {0, infinity})}}}));
}

TEST(Decompose, LeavesANodeWholeIfAPartIsMissing) {
  ExpectRefusal("decompose", "has no Erf", "g (float[N] x) => (float[N] y) { y = Gelu(x) }",
                On(R"("lacks": ["Gelu", "Erf"])", 20));
}

std::string Doubling(std::string_view trips) {
  return absl::Substitute(R"(
    g (float[2] x, int64 n) => (float[2] last, float[?,2] all)
        <int64 three = {3}, bool yes = {1}> {
      last, all = Loop($0, yes, x) <body = b (int64 i, bool c, float[2] a) =>
          (bool again, float[2] next, float[2] row) {
        again = Identity(c)
        next = Add(a, a)
        row = Sin(next)
      }>
    })",
                          trips);
}

TEST(CarryStackedOutputs, NeedsAConstantTripCount) {
  const RuleTest test = On(R"("limits": {"Loop": {"scan_outputs": false}})");
  ExpectLegalized(Doubling("three"), test);
  ExpectRefusal("carry-stacked-outputs", "not fixed", Doubling("n"), test);
}

TEST(UnrollLoop, GrowsTheGraphForATargetWithoutLoop) {
  ExpectLegalized(Doubling("three"), On(R"("lacks": ["Loop"])"));
}

TEST(NarrowTripCount, OnlyOfAnEndlessLoop) {
  const auto halving = [](std::string_view trips) {
    return absl::Substitute(R"(
      g (float x) => (float y) <int64 n = {$0}, bool yes = {1}, float half = {0.5}> {
        y = Loop(n, yes, x) <body = b (int64 i, bool c, float a) => (bool again, float next) {
          next = Mul(a, half)
          again = Greater(next, half)
        }>
      })",
                            trips);
  };
  ExpectRewrite("narrow-trip-count", halving("9223372036854775807"), halving("2147483647"),
                On(kNarrowed));
  ExpectUnchanged("narrow-trip-count", halving("5000000000"), On(kNarrowed));
}

}  // namespace
}  // namespace onnxfold
