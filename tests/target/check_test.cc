#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "tests/support/models.h"

namespace onnxfold {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

// Each as "wrong Gather: reason; remedy".
std::vector<std::string> Findings(const std::string& target, std::string_view text,
                                  int opset = 18) {
  const auto findings = CheckBuffer(Serialized(text, opset), {.target = target});
  EXPECT_TRUE(findings.ok()) << findings.status();
  std::vector<std::string> lines;
  for (const Finding& finding : findings.value_or(std::vector<Finding>{})) {
    lines.push_back(absl::StrCat(finding.is_silent ? "wrong " : "refused ",
                                 finding.op.empty() ? finding.node : finding.op, ": ",
                                 finding.reason, "; ", finding.remedy));
  }
  return lines;
}

constexpr const char* kSelectAndSum = R"(
  g (float[6] x) => (float total) <int64[1] zero = {0}> {
    places = NonZero(x)
    flat = Squeeze(places, zero)
    kept = Gather(x, flat)
    grown = Exp(kept)
    total = ReduceSum<keepdims = 0>(grown)
  })";

TEST(Check, NamesWhatWouldReadPadding) {
  EXPECT_THAT(Findings("migraphx", kSelectAndSum),
              ElementsAre(StartsWith("wrong NonZero: migraphx pads"),
                          AllOf(StartsWith("wrong Gather: migraphx would read the padding"),
                                HasSubstr("optimize with --target migraphx")),
                          StartsWith("wrong ReduceSum: migraphx would mix padding")));
  EXPECT_THAT(Findings("tvm", kSelectAndSum),
              ElementsAre(StartsWith("refused NonZero: tvm takes no shape")));
  EXPECT_THAT(Findings("tensorrt", kSelectAndSum), IsEmpty());
}

TEST(Check, KnowsTensorRtsLimits) {
  const auto top = [](int k) {
    return absl::StrCat("g (float[5000] x) => (float[?] y) <int64[1] k = {", k,
                        "}> { y, i = TopK(x, k) }");
  };
  EXPECT_THAT(Findings("tensorrt", top(3839)), IsEmpty());
  EXPECT_THAT(
      Findings("tensorrt", top(3840)),
      ElementsAre(AllOf(HasSubstr("K up to 3839, and this is 3840"), HasSubstr("lower K"))));
  const auto relu = [](std::string_view dims) {
    return absl::StrCat("g (float[", dims, "] x) => (float[", dims, "] y) { y = Relu(x) }");
  };
  EXPECT_THAT(Findings("tensorrt", relu("2,2,2,2,2,2,2,2")), IsEmpty());
  EXPECT_THAT(Findings("tensorrt", relu("2,2,2,2,2,2,2,2,2")),
              ElementsAre(HasSubstr("ranks up to 8 here, and this is 9")));
  EXPECT_THAT(Findings("tensorrt", R"(
    g (float[1,6000,4] b, float[1,2,6000] s) => (int64[?,3] y) <int64[1] most = {9}> {
      y = NonMaxSuppression(b, s, most)
    })"),
              ElementsAre(HasSubstr("only the best 5000"), HasSubstr("absent score threshold"),
                          AllOf(HasSubstr("class by class"), HasSubstr("--target"))));
}

TEST(Check, KnowsTheGatherRulesOfImplicitBatches) {
  const auto gather = [](std::string_view inputs, std::string_view operands, int axis) {
    return Findings("tftrt-implicit-batch",
                    absl::StrCat("g (", inputs, ") => (float[] y) ",
                                 "<float[2,2] table = {1,2,3,4}, int64[2] fixed = {1,0}> ",
                                 "{ y = Gather<axis = ", axis, ">(", operands, ") }"));
  };
  EXPECT_THAT(gather("float[4,3] x", "x, fixed", 1), IsEmpty());
  EXPECT_THAT(gather("float[4,3] x", "x, fixed", -2), ElementsAre(HasSubstr("the batch axis")));
  EXPECT_THAT(gather("int64[4,3] i", "table, i", 0), IsEmpty());
  EXPECT_THAT(gather("int64[4,3] i", "table, i", 1), ElementsAre(HasSubstr("only along axis 0")));
  EXPECT_THAT(gather("float[1,3] x, int64[1,2] i", "x, i", 1), IsEmpty());
  EXPECT_THAT(gather("float[4,3] x, int64[1,2] i", "x, i", 1),
              ElementsAre(HasSubstr("both computed")));
  EXPECT_THAT(gather("", "table, fixed", 0), ElementsAre(HasSubstr("both constant")));
  EXPECT_THAT(gather("float[1,2,2,2,2,2] x, int64[1,2,2,2,2] i", "x, i", 1),
              ElementsAre(HasSubstr("ranks up to 9")));
}

TEST(Check, KnowsWhereOpenVinoDividesInFloat) {
  const auto divide = [](int size) {
    return Findings("openvino", absl::StrCat("g (float[", size, R"(] x) => (int64[1] y)
      <int64 classes = {91}> { best = ArgMax(x) y = Div(best, classes) })"));
  };
  EXPECT_THAT(divide(1 << 24), IsEmpty());
  EXPECT_THAT(divide(1 << 25), ElementsAre(StartsWith("wrong Div: openvino divides integers")));
}

TEST(Check, LooksAtInputsOpsetsAndSubgraphs) {
  constexpr const char* kModel = R"(
    g (float[N,2,2] x, bool c) => (float[N] y) {
      y = If(c) <then_branch = t () => (float[N] a) { a = Det(x) },
                 else_branch = e () => (float[N] b) { d = Det(x) b = Neg(d) }>
    })";
  EXPECT_THAT(Findings(R"({"shapes": "static", "max_opset": 17, "lacks": ["Neg"]})", kModel),
              testing::IsSupersetOf({HasSubstr("opsets up to 17"), HasSubstr("--input-shape x:"),
                                     HasSubstr("has no Neg")}));
}

TEST(Check, TakesOnlyWhatConstantsDecideForConstant) {
  const auto top = [](std::string_view extent) {
    return Findings("tvm", absl::StrCat("g (float[", extent, R"(] x) => (float[?] y) {
      n = Shape(x)  real = Cast<to = 1>(n)  root = Sqrt(real)  k = Cast<to = 7>(root)
      y, i = TopK(x, k)
    })"));
  };
  EXPECT_THAT(top("9"), IsEmpty());
  EXPECT_THAT(top("N"), testing::Contains(HasSubstr("a constant as input 1 of TopK")));
}

TEST(Check, NeedsNoRankToSeeThatDataDecidesAShape) {
  EXPECT_THAT(Findings("tvm", "g (float[6] x, int64[N] s) => (float[] y) { y = Reshape(x, s) }"),
              ElementsAre(HasSubstr("depends on the data")));
}

TEST(Check, ComparesAttributesOfEachType) {
  constexpr const char* kLeaky = "g (float x) => (float y) { y = LeakyRelu<alpha = 0.1>(x) }";
  EXPECT_THAT(Findings(R"({"limits": {"LeakyRelu": {"attributes": {"alpha": [0.1]}}}})", kLeaky),
              IsEmpty());
  EXPECT_THAT(Findings(R"({"limits": {"LeakyRelu": {"attributes": {"alpha": [0.2]}}}})", kLeaky),
              ElementsAre(HasSubstr("alpha=0.2 on LeakyRelu, and not 0.1")));
}

TEST(Target, ImpliesStaticWhereNothingElseHelps) {
  const auto bounds = [](const std::string& target, std::string_view text) {
    std::string bytes = Serialized(text);
    return OptimizeSerialized(bytes, {.target = target}).value().bounds.size();
  };
  constexpr const char* kUnique = "g (float[9] x) => (float[?] y) { y = Unique(x) }";
  EXPECT_EQ(bounds("tensorrt", kUnique), 1);
  EXPECT_EQ(bounds("openvino", kUnique), 0);
  EXPECT_EQ(bounds(R"({"limits": {"NonZero": {"pads_output": true}}})", kSelectAndSum), 1);
  EXPECT_EQ(bounds("coreml", "g (float[N] x) => (int64[1,?] y) { y = NonZero(x) }"), 0);
}

TEST(Target, WritesNothingThatItsRuntimeWouldRefuse) {
  const std::string original = Serialized("g (float[2,2] x) => (float y) { y = Det(x) }");
  std::string bytes = original;
  const absl::Status status = OptimizeSerialized(bytes, {.target = "tensorrt"}).status();
  EXPECT_TRUE(absl::IsFailedPrecondition(status));
  EXPECT_THAT(status.message(), HasSubstr("tensorrt has no Det"));
  EXPECT_EQ(bytes, original);

  const absl::StatusOr<Report> report = OptimizeSerialized(bytes, {.target = "coreml"});
  ASSERT_TRUE(report.ok()) << report.status();
  EXPECT_THAT(report->findings, ElementsAre(testing::Field(&Finding::op, "Det")));
}

TEST(Target, KeepsRulesFromIntroducingWhatItLacks) {
  const auto optimized = [](const std::string& target) {
    std::string bytes = Serialized(kSelectAndSum);
    return OptimizeSerialized(bytes, {.target = target}).value();
  };
  const Report plain = optimized("");
  EXPECT_TRUE(plain.after.ops.contains("Compress"));
  EXPECT_THAT(plain.notes, testing::Contains(AllOf(HasSubstr("migraphx"), HasSubstr("tensorrt"),
                                                   HasSubstr("Compress"))));
  EXPECT_TRUE(optimized("tensorrt").after.ops.contains("NonZero"));
  EXPECT_FALSE(optimized("tensorrt").after.ops.contains("Compress"));
  EXPECT_THAT(optimized("migraphx").bounds, testing::SizeIs(1));
}

TEST(Target, NeedsNoPinsWhereNoShapeDependsOnData) {
  std::string bytes = Serialized("g (float[N] x) => (float[N] y) { y = Relu(x) }");
  EXPECT_TRUE(OptimizeSerialized(bytes, {.target = "migraphx"}).ok());
  EXPECT_THAT(OptimizeSerialized(bytes, {.target = "qnn"}).status().message(),
              HasSubstr("--input-shape x:N"));
  EXPECT_THAT(OptimizeSerialized(bytes, {.target = "tftrt-implicit-batch"}).status().message(),
              HasSubstr("only for check"));
}

}  // namespace
}  // namespace onnxfold
