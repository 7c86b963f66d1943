#include "tools/zoo/documents.h"

#include <algorithm>

#include "api/json.h"
#include "tools/html/page.h"
#include "tools/html/render.h"

namespace onnxfold::zoo {
namespace {

using Json = nlohmann::json;

// The report with what needs attention first, and with totals over the models that have a result.
Json ViewOf(ZooReport report) {
  std::ranges::stable_sort(report.models, {}, &Row::status);
  std::map<std::string, int64_t> totals = {
      {"nodes_before", 0}, {"nodes", 0}, {"bytes_before", 0}, {"bytes", 0}};
  std::map<std::string, int64_t> rules_fired;
  double seconds = 0;
  for (Row& row : report.models) {
    seconds += row.seconds;
    if (row.report.is_null()) continue;
    html::AddTotals(row.report);
    for (const auto& [rule, count] : row.report.at("rules_fired").items()) {
      rules_fired[rule] += count.get<int64_t>();
    }
    if (!row.result) continue;
    totals["nodes_before"] += row.report["before"].at("nodes").get<int64_t>();
    totals["bytes_before"] += row.report["before"].at("bytes").get<int64_t>();
    totals["nodes"] += row.result->nodes;
    totals["bytes"] += row.result->bytes;
  }
  Json view = report;
  view.update({{"title", report.path},
               {"totals", totals},
               {"rules_fired", rules_fired},
               {"total_seconds", seconds}});
  return view;
}

}  // namespace

std::string ToJson(const ZooReport& report) { return Dump(report); }

std::string ToJUnit(const ZooReport& report) { return html::Render("junit.xml", ViewOf(report)); }

std::string ToMarkdown(const ZooReport& report) {
  return html::Render("summary.md", ViewOf(report));
}

std::string ToHtml(const ZooReport& report) {
  Json view = ViewOf(report);
  html::AddDrawings(view["examples"], view["rules_fired"]);
  return html::Render("zoo.html", view);
}

}  // namespace onnxfold::zoo
