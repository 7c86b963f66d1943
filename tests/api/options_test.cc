#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

constexpr std::string_view kChain = R"(
  g (float[N,2] x, float[N,2] other) => (float[N,2] y) {
    a = Relu(x)  b = Identity(a)  c = Exp(b)  twin = Exp(b)  d = Mul(c, twin)  y = Add(d, other)
  })";

struct Result {
  std::string bytes;
  absl::StatusOr<Report> report;
};

Result Optimized(std::string_view text, const std::function<void(Options&)>& choose) {
  Options options;
  choose(options);
  Result result{Serialized(text), Report{}};
  result.report = OptimizeSerialized(result.bytes, options);
  return result;
}

void ExpectGraph(const Result& result, std::string_view expected) {
  ASSERT_EQ(result.report.status(), absl::OkStatus());
  EXPECT_EQ(CheckerComplaint(result.bytes), "");
  EXPECT_EQ(Canonical(*LoadSerialized(result.bytes)), Canonical(*ParseModel(expected)));
}

TEST(Options, SelectRules) {
  EXPECT_THAT(Optimized(kChain, [](Options& o) { o.only = {"*-identity"}; }).report->rules_fired,
              ElementsAre(Pair("remove-identity", 1)));
  EXPECT_THAT(Optimized(kChain, [](Options& o) { o.skip = {"*"}; }).report->rules_fired,
              ElementsAre());
  EXPECT_THAT(Optimized(kChain, [](Options& o) { o.skip = {"nope"}; }).report.status().message(),
              HasSubstr("no rule \"nope\""));
}

TEST(Options, KeepAValueWithoutMakingItAnOutput) {
  const Result result = Optimized(kChain, [](Options& o) { o.keep = {"b"}; });
  const std::unique_ptr<Model> model = LoadSerialized(result.bytes);
  EXPECT_NE(ValueNamed(*model, "b").producer, nullptr);
  EXPECT_EQ(model->graph().outputs.size(), 1);
  EXPECT_FALSE(Optimized(kChain, [](Options& o) { o.keep = {"nope"}; }).report.ok());
}

TEST(Options, CutTheGraph) {
  const Result result = Optimized(kChain, [](Options& o) {
    o.inputs = {"a"};
    o.outputs = {"c"};
    o.dims = {{"N", 3}};
  });
  ExpectGraph(result, "g (float[3,2] a) => (float[3,2] c) { c = Exp(a) }");
  EXPECT_EQ(TypeText(ValueNamed(*LoadSerialized(result.bytes), "a")), "float[3, 2]");
  ExpectGraph(Optimized(kChain, [](Options& o) { o.inputs = {"d"}; }),
              "g (float[N,2] other, float[N,2] d) => (float[N,2] y) { y = Add(d, other) }");
}

TEST(Options, FoldInitializersOnRequest) {
  constexpr std::string_view kModel = R"(
    g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { a = Abs(w)  y = Mul(x, a) })";
  EXPECT_THAT(Optimized(kModel, [](Options&) {}).report->notes,
              ElementsAre(HasSubstr("--fold-initializers")));
  ExpectGraph(Optimized(kModel, [](Options& o) { o.fold_initializers = true; }),
              "g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> { y = Mul(x, w) }");
}

constexpr std::string_view kFunctions = R"(
  <ir_version: 10, opset_import: ["": 18, "local": 1, "idle.domain": 1]>
  g (float[2] x) => (float[2] y) { a = local.F:first(x)  y = local.F:second(a) }
  <domain: "local", overload: "first", opset_import: ["": 17]> F (a) => (b) { b = Exp(a) }
  <domain: "local", overload: "second", opset_import: ["": 18, "com.microsoft": 1]>
  F (a) => (b) { b = com.microsoft.Gelu(a) }
  <domain: "local", opset_import: ["": 18]> Uncalled (a) => (b) { b = Neg(a) })";

TEST(Functions, AreInlinedWithTheImportsThatTheyNeed) {
  const Result result = Optimized(kFunctions, [](Options&) {});
  EXPECT_THAT(result.report->after.ops, ElementsAre(Pair("Exp", 1), Pair("com.microsoft.Gelu", 1)));
  EXPECT_THAT(LoadSerialized(result.bytes)->other_opsets, ElementsAre(Pair("com.microsoft", 1)));
}

TEST(Functions, AreKeptOnRequestIfCalled) {
  const Result result = Optimized(kFunctions, [](Options& o) { o.keep_functions = true; });
  EXPECT_THAT(result.report->after.ops, ElementsAre(Pair("local.F", 2)));
  EXPECT_THAT(result.bytes, Not(HasSubstr("Uncalled")));
  EXPECT_THAT(result.bytes, Not(HasSubstr("idle.domain")));
}

TEST(Functions, StayIfInliningWouldChangeTheirMeaning) {
  const Result result = Optimized(R"(
    <ir_version: 10, opset_import: ["": 18, "local": 1]>
    g (float[2,2,2] x) => (float[2,2,2] y) { y = local.F(x) }
    <domain: "local", opset_import: ["": 11]> F (a) => (b) { b = Softmax(a) })",
                                  [](Options&) {});
  EXPECT_THAT(result.report->after.ops, ElementsAre(Pair("local.F", 1)));
}

}  // namespace
}  // namespace onnxfold
