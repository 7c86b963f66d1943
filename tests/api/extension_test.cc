// A runtime's own rules and operators.
#include "onnxfold/rewrite/match.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Pair;

// The inverse of each matrix of a batch.
constexpr OpInfo kInverse = {
    .type = "Inverse",
    .describe = [](Signature& s) { s.SetOutput(0, s.type(0), s.PassExcept(0, {{1, 2}})); },
    .domain = "com.microsoft"};

constexpr OpInfo kRowSum = {.type = "RowSum",
                            .describe =
                                [](Signature& s) {
                                  s.Combine({{0, 0}}, Neutral::kZero);
                                  s.SetOutput(0, s.type(0), Axes{s.Pass({0, 1})});
                                },
                            .domain = "acme",
                            .domain_version = 3};

const Rule kFuseRowSum = {
    "fuse-row-sum", "", {Op::kReduceSum}, [](const Node& root, Patch& patch) {
      const Value* x = nullptr;
      Ints axes;
      if (!m::Match(root, m::Op(Op::kReduceSum, m::Any(&x), m::IntList(&axes)))) return NoMatch();
      if (axes != Ints{0}) return patch.Refuse("it sums over other axes");
      return patch.Replace(root, patch.Add(kRowSum, {x}));
    }};

constexpr std::string_view kSumOfSelected = R"(
  g (float[4,2] x, bool[4] mask) => (float[2] y) <int64[1] axes = {0}> {
    rows = Compress<axis = 0>(x, mask)  y = ReduceSum<keepdims = 0>(rows, axes)
  })";

TEST(OwnRules, AddAnOperatorAndImportItsDomain) {
  std::string bytes = Serialized(kSumOfSelected);
  const auto report = OptimizeSerialized(bytes, {.finishing_rules = {kFuseRowSum}});
  ASSERT_EQ(report.status(), absl::OkStatus());
  EXPECT_THAT(report->rules_fired, Contains(Pair("fuse-row-sum", 1)));
  EXPECT_THAT(report->after.ops, Contains(Pair("acme.RowSum", 1)));
  EXPECT_THAT(LoadSerialized(bytes)->other_opsets, ElementsAre(Pair("acme", 3)));
}

TEST(OwnRules, AreSelectedLikeOurs) {
  std::string bytes = Serialized(kSumOfSelected);
  const auto report = OptimizeSerialized(bytes, {.skip = {"fuse-row-*"}, .rules = {kFuseRowSum}});
  EXPECT_THAT(report->after.ops, Contains(Key("ReduceSum")));
  EXPECT_THAT(OptimizeSerialized(bytes, {.rules = {{.name = "empty"}}}).status().message(),
              HasSubstr("needs a name and a function"));
}

TEST(OwnOperators, GetTheirNeutralValueInPadding) {
  std::string bytes = Serialized(kSumOfSelected);
  ASSERT_TRUE(OptimizeSerialized(bytes, {.only = {"fuse-row-sum"}, .rules = {kFuseRowSum}}).ok());
  EXPECT_THAT(OptimizeSerialized(bytes, {.make_static = true}).status().message(),
              HasSubstr("RowSum"));

  // Turned back into what it stands for, once the padding is in place, it can be run.
  const Rule expand = {"expand", "", {Op::kOther}, [](const Node& root, Patch& patch) {
                         return patch.Replace(root,
                                              patch.Reduce(Op::kReduceSum, root.input(0), {0}));
                       }};
  const auto report = OptimizeSerialized(
      bytes, {.make_static = true, .finishing_rules = {expand}, .operators = {kRowSum}});
  ASSERT_EQ(report.status(), absl::OkStatus());
  ExpectSameResults(Serialized(kSumOfSelected), bytes);
}

TEST(OwnOperators, CarryValidRowsInTheAnalysis) {
  const std::string bytes = Serialized(R"(
    <ir_version: 10, opset_import: ["": 18, "com.microsoft": 1]>
    g (float[4,2,2] x, bool[4] mask) => (float[?,2,2] y) {
      rows = Compress<axis = 0>(x, mask)  y = com.microsoft.Inverse(rows)
    })");
  const auto rows = [&](const Options& options) {
    return AnalyzeBuffer(bytes, options).value().values.back().dims.value().at(0).max;
  };
  EXPECT_EQ(rows({}), std::nullopt);
  EXPECT_EQ(rows({.operators = {kInverse}}), 4);
  EXPECT_THAT(AnalyzeBuffer(bytes, {.operators = {kInverse, kInverse}}).status().message(),
              HasSubstr("described twice"));
}

}  // namespace
}  // namespace onnxfold
