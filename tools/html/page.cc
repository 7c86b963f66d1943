#include "tools/html/page.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "onnxfold/onnxfold.h"
#include "tools/html/layout.h"
#include "tools/html/render.h"

namespace onnxfold::html {
namespace {

using Json = nlohmann::json;

std::string TitleOf(const std::filesystem::path& model) {
  const bool says_nothing = model.filename() == "model.onnx";
  return says_nothing ? model.parent_path().filename() / model.filename() : model.filename();
}

}  // namespace

void AddTotals(Json& report) {
  std::map<std::string, std::pair<int64_t, int64_t>> counts;
  int64_t most = 1;
  for (const bool is_before : {true, false}) {
    Json& size = report.at(is_before ? "before" : "after");
    int64_t nodes = 0;
    for (const auto& [op, count] : size.at("ops").items()) {
      (is_before ? counts[op].first : counts[op].second) = count;
      nodes += count.get<int64_t>();
      most = std::max(most, count.get<int64_t>());
    }
    size["nodes"] = nodes;
  }
  std::vector<std::pair<std::string, std::pair<int64_t, int64_t>>> ops(counts.begin(),
                                                                       counts.end());
  std::ranges::stable_sort(ops, std::greater<>(), [](const auto& op) { return op.second; });
  report["changed_ops"] = report["unchanged_ops"] = Json::array();
  for (const auto& [op, count] : ops) {
    const auto [before, after] = count;
    report[before == after ? "unchanged_ops" : "changed_ops"].push_back(
        {{"op", op},
         {"before", before},
         {"after", after},
         {"before_percent", ((100 * before) + most - 1) / most},
         {"after_percent", ((100 * after) + most - 1) / most}});
  }
  int64_t rewrites = 0;
  for (const Json& count : report.at("rules_fired")) rewrites += count.get<int64_t>();
  report["rewrites"] = rewrites;
}

void AddDrawings(Json& examples, const Json& rules_fired) {
  std::map<std::string, std::string> summaries;
  for (const RuleInfo& rule : ListRules()) summaries[rule.name] = rule.summary;
  std::multimap<int64_t, Json, std::greater<>> by_count;
  for (Json& example : examples) {
    const std::string rule = example.at("rule");
    const auto count = rules_fired.value<int64_t>(rule, 0);
    example.update({{"count", count},
                    {"summary", summaries[rule]},
                    {"before", LayOut(example.at("before"))},
                    {"after", LayOut(example.at("after"))}});
    by_count.emplace(count, std::move(example));
  }
  examples = Json::array();
  for (auto& [count, example] : by_count) examples.push_back(std::move(example));
}

std::string ReportPage(const Json& report, const std::string& input, const std::string& output) {
  Json page = {{"report", report},
               {"title", TitleOf(input)},
               {"input", input},
               {"output", output},
               {"onnxfold_version", Version()}};
  if (!report.contains("before")) return Render("verify.html", page);
  AddTotals(page["report"]);
  page["examples"] = report.value("examples", Json::array());
  AddDrawings(page["examples"], report.at("rules_fired"));
  return Render("optimize.html", page);
}

}  // namespace onnxfold::html
