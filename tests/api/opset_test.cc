#include "absl/strings/str_cat.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string ModelText(int opset, std::string_view graph) {
  return absl::StrCat(R"(<ir_version: 4, opset_import: ["": )", opset, "]> g ", graph);
}

absl::StatusOr<Report> Raise(std::string& bytes, int opset, bool keep_functions = false) {
  Options options;
  options.opset = opset;
  options.keep_functions = keep_functions;
  options.only = {"remove-identity"};
  return OptimizeSerialized(bytes, options);
}

// To each opset up to the last for which ONNX Runtime has all the kernels.
void ExpectRaises(int from, std::string_view graph, const Trials& trials = {}, int first = 0) {
  const std::string original = Serialized(ModelText(from, graph));
  for (int to = std::max(from + 1, first); to <= 21; ++to) {
    SCOPED_TRACE(absl::StrCat(graph, " at opset ", to));
    std::string bytes = original;
    ASSERT_EQ(Raise(bytes, to).status(), absl::OkStatus());
    EXPECT_EQ(LoadSerialized(bytes)->opset, to);
    EXPECT_EQ(CheckerComplaint(bytes), "");
    ExpectSameResults(original, bytes, trials);
    if (testing::Test::HasFailure()) return;
  }
}

void ExpectObstacle(std::string_view text, int to, std::string_view reason) {
  std::string bytes = Serialized(text);
  const absl::Status status = Raise(bytes, to, /*keep_functions=*/true).status();
  EXPECT_TRUE(absl::IsFailedPrecondition(status)) << status;
  EXPECT_THAT(status.message(), HasSubstr(reason));
}

TEST(RaiseOpset, MovesAttributesToInputs) {
  ExpectRaises(7, R"((float16[N,4] x) => (float16[?] y) {
    c = Clip<min = -1.0>(x)
    p = Pad<pads = [0, 1, 0, 1], value = 3.0>(c)
    s = Slice<starts = [1], ends = [5], axes = [1]>(p)
    y = ReduceMax<axes = [1], keepdims = 0>(s)
  })",
               {.tries_empty_dims = false});
  ExpectRaises(17, "(float[N,4,1] x) => (float[N,4,2] y) { y = DFT(x) }",
               {.tries_empty_dims = false});
}

TEST(RaiseOpset, KeepsSoftmaxFlattening) {
  ExpectRaises(11, "(float[N,3,2] x) => (float[N,3,2] y) { y = Softmax(x) }");
  ExpectRaises(11, "(float[N,C,1] x) => (float[N,C,1] y) { y = LogSoftmax(x) }");
  ExpectRaises(11, "(float[N,C,H] x) => (float[N,C,H] y) { y = Hardmax<axis = -2>(x) }", {}, 14);
}

TEST(RaiseOpset, KeepsResamplingAsItWas) {
  ExpectRaises(7, R"((float[1,1,3,4] x) => (float[?,?,?,?] y) {
    a = Upsample<scales = [1., 1., 1.5, 2.]>(x)
    y = Upsample<scales = [1., 1., 2., 1.7], mode = "linear">(a)
  })");
  ExpectRaises(10, R"((float[1,1,7,5] x) => (float[?,?,?,?] y)
    <float[4] mixed = {1, 1, 0.6, 1.7}, float[4] down = {1, 1, 1, 0.7}> {
    a = Resize(x, mixed)  y = Resize(a, down)
  })");
  ExpectRaises(11, R"((float[1,1,7,5] x) => (float[?,?,?,?] y)
    <float[0] none = {}, int64[4] sizes = {1, 1, 4, 10}> {
    y = Resize<coordinate_transformation_mode = "tf_half_pixel_for_nn", nearest_mode = "floor">(
      x, none, none, sizes)
  })");
  ExpectRaises(10, R"((float[1,1,4,4] x) => (float[1,1,1,1] y)
    <float[1,4] box = {0, 1, 2, 3}, int64[1] image = {0}> { y = RoiAlign(x, box, image) })");
  ExpectRaises(16, R"((float[1,1,4,4] x, float[1,2,2,2] grid) => (float[1,1,2,2] y) {
    a = GridSample<mode = "bicubic">(x, grid)  y = GridSample(a, grid)
  })");
}

TEST(RaiseOpset, KeepsTheDivisorOfAnAverage) {
  ExpectRaises(18, R"((float[1,1,H,W] x) => (float[1,1,?,?] y) {
    y = AveragePool<kernel_shape = [3, 3], strides = [2, 3], pads = [1, 1, 1, 1], ceil_mode = 1,
                    count_include_pad = 1>(x)
  })");
}

TEST(RaiseOpset, KeepsUnevenPaddingOutOfAnAverage) {
  constexpr std::string_view kPadded = R"(
    g (float[1,1,4,4] x) => (float[1,1,4,3] y) <int64[8] pads = {0, 0, 0, 0, 0, 0, 1, 0}> {
      p = Pad(x, pads)  y = AveragePool<kernel_shape = [2, 2], count_include_pad = 1>(p)
    })";
  ExpectRefusal("absorb-pad", "averages wrongly", kPadded, {.opset = 19});
  ExpectRaises(18, R"((float[1,1,4,4] x) => (float[1,1,4,3] y) {
    y = AveragePool<kernel_shape = [2, 2], pads = [0, 0, 1, 0], count_include_pad = 1>(x)
  })");
}

TEST(RaiseOpset, SplitsEvenlyAlsoWhenEmpty) {
  ExpectRaises(11, R"((float[N,4] x) => (float[?,?] a, float[?,?] b, float[?,?] c) {
    a, h = Split<axis = 1>(x)  b, c = Split(h)
  })");
}

TEST(RaiseOpset, ReplacesRetiredForms) {
  ExpectRaises(9, R"((float[2,2] x, int64[1,2] i, float[1,2] u) => (float[2,2] y) {
    d, mask = Dropout<ratio = 0.2>(x)  y = Scatter(d, i, u)
  })");
  ExpectRaises(7, R"((float[N,2] x) => (float[N,2] y) <float[2] p = {1, 2}> {
    y = BatchNormalization<spatial = 1>(x, p, p, p, p)
  })");
  ExpectRaises(13, "(float[N,2] x, float[2] p) => (float[N,2] y) { y = LayerNormalization(x, p) }",
               {}, 17);
}

TEST(RaiseOpset, RepeatsTheScalesOfGroups) {
  std::string bytes = Serialized(ModelText(18, R"((float[1,4,3] x, float[2] p) => (float[1,4,3] y) {
    y = GroupNormalization<num_groups = 2>(x, p, p)
  })"));
  ASSERT_EQ(Raise(bytes, 21).status(), absl::OkStatus());
  EXPECT_EQ(Canonical(*LoadSerialized(bytes)), Canonical(*ParseModel(ModelText(21, R"(
    (float[1,4,3] x, float[2] p) => (float[1,4,3] y) <int64[4] i = {0, 0, 1, 1}> {
      s = Gather<axis = 0>(p, i)  b = Gather<axis = 0>(p, i)
      y = GroupNormalization<num_groups = 2>(x, s, b)
    })"))));
}

TEST(RaiseOpset, ConvertsSubgraphs) {
  ExpectRaises(11, R"((float[2,3,2] x, bool c) => (float[2,3,2] y) {
    y = If(c) <then_branch = t () => (float[2,3,2] a) { a = Softmax(x) },
               else_branch = e () => (float[2,3,2] b) { b = Neg(x) }>
  })");
}

TEST(RaiseOpset, NamesWhatItCannotConvert) {
  ExpectObstacle(ModelText(6, "(float x) => (float y) { y = Relu(x) }"), 13, "from 7 on");
  ExpectObstacle(ModelText(9, "(int32 x) => (int32 y) { y = Erf(x) }"), 13, "no longer defines");
  ExpectObstacle(ModelText(9, "(float x) => (float y) { y = Affine(x) }"), 13, "Affine");
  ExpectObstacle(ModelText(9, "(float x) => (float m) { y, m = Dropout(x) }"), 13, "mask");
}

TEST(RaiseOpset, RaisesKeptFunctionsThatNeedNoConversion) {
  const auto calling = [](std::string_view op) {
    return absl::StrCat(R"(<ir_version: 8, opset_import: ["": 11, "local": 1]>
      g (float[2,2] x) => (float[2,2] y) { y = local.F(x) }
      <domain: "local", opset_import: ["": 11]> F (a) => (b) { b = )",
                        op, "(a) }");
  };
  std::string bytes = Serialized(calling("Relu"));
  ASSERT_EQ(Raise(bytes, 18, /*keep_functions=*/true).status(), absl::OkStatus());
  EXPECT_EQ(CheckerComplaint(bytes), "");
  ExpectObstacle(calling("Softmax"), 18, "in the function \"F\"");
}

TEST(RaiseOpset, NeverLowersAndNamesTheRuntimesLimits) {
  std::string bytes =
      Serialized(ModelText(13, "(float[2] x) => (float[2] y) { y = LpNormalization(x) }"));
  ASSERT_TRUE(Raise(bytes, 11).ok());
  EXPECT_EQ(LoadSerialized(bytes)->opset, 13);
  EXPECT_TRUE(absl::IsInvalidArgument(Raise(bytes, 1000).status()));
  EXPECT_THAT(Raise(bytes, 23).value().notes, ElementsAre(HasSubstr("only up to opset 21")));
  EXPECT_EQ(LoadSerialized(bytes)->ir_version, 11);
}

}  // namespace
}  // namespace onnxfold
