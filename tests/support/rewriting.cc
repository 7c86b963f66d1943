#include "tests/support/rewriting.h"

#include <set>

#include "absl/strings/str_split.h"
#include "onnxfold/ir/error.h"
#include "passes/rules.h"
#include "rewrite/pass_manager.h"
#include "target/profiles.h"

namespace onnxfold {
namespace {

class Refusals : public Observer {
 public:
  bool WantsRefusals() const override { return true; }
  void OnRefusal(const Rule& /*rule*/, const Node& /*root*/, std::string_view why) override {
    reasons.emplace(why);
  }

  std::set<std::string> reasons;
};

struct Result {
  std::string bytes;
  std::string graph;
  std::set<std::string> refusals;
};

Result Apply(std::string_view names, std::string bytes, const RuleTest& test) {
  if (names == "*") {
    const absl::StatusOr<Report> report = OptimizeSerialized(bytes, {.target = test.target});
    if (!report.ok()) Fail("%s", report.status().message());
    return {bytes, Canonical(*LoadSerialized(bytes)), {}};
  }
  std::set<std::string_view> wanted =
      absl::StrSplit(names, absl::ByAnyChar(", "), absl::SkipEmpty());
  wanted.insert("fold-constants");
  const RuleSet all = AllRules();
  Rules rules;
  for (const Rules* phase : {&all.simplifying, &all.finishing, &all.preparing, &all.legalizing}) {
    for (const Rule& rule : *phase) {
      if (wanted.erase(rule.name) > 0) rules.push_back(rule);
    }
  }
  if (!wanted.empty()) Fail("there is no rule \"%s\"", *wanted.begin());
  const std::unique_ptr<Model> model = LoadSerialized(bytes);
  const Target target = test.target.empty() ? Target() : LoadTarget(test.target);
  if (!test.target.empty()) model->target = &target;
  Refusals refusals;
  PassManager(*model, {&refusals}).Run("test", rules);
  bytes = Serialized(*model);
  return {bytes, Canonical(*LoadSerialized(bytes)), refusals.reasons};
}

}  // namespace

void ExpectRewrite(std::string_view rules, std::string_view before, std::string_view after,
                   const RuleTest& test) {
  const std::string original = Serialized(before, test.opset);
  const Result result = Apply(rules, original, test);
  EXPECT_EQ(result.graph, Canonical(*ParseModel(after, test.opset)))
      << "refusals: " << testing::PrintToString(result.refusals);
  EXPECT_EQ(CheckerComplaint(original), "") << "in the test's own model";
  EXPECT_EQ(CheckerComplaint(result.bytes), "");
  ExpectSameResults(original, result.bytes, test.trials);
  EXPECT_EQ(Apply(rules, result.bytes, test).graph, result.graph) << "a second run changed it";
}

void ExpectRefusal(std::string_view rule, std::string_view reason, std::string_view model,
                   const RuleTest& test) {
  const Result result = Apply(rule, Serialized(model, test.opset), test);
  EXPECT_THAT(result.refusals, testing::Contains(testing::HasSubstr(reason)));
  EXPECT_EQ(result.graph, Canonical(*ParseModel(model, test.opset)));
}

void ExpectUnchanged(std::string_view rules, std::string_view model, const RuleTest& test) {
  EXPECT_EQ(Apply(rules, Serialized(model, test.opset), test).graph,
            Canonical(*ParseModel(model, test.opset)));
}

}  // namespace onnxfold
