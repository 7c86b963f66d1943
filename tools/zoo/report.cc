#include "tools/zoo/report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "tools/zoo/versioned.h"

namespace onnxfold::zoo {

using Json = nlohmann::json;

NLOHMANN_JSON_SERIALIZE_ENUM(Row::Status, {{Row::Status::kFailed, "failed"},
                                           {Row::Status::kKnownFailure, "known_failure"},
                                           {Row::Status::kImproved, "improved"},
                                           {Row::Status::kPassed, "passed"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measures, nodes, bytes, dynamic_dims, fallback_nodes, ops)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, kind, message, details)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, index, count)

Row::Status Row::status() const {
  if (failures.empty()) return improvements.empty() ? Status::kPassed : Status::kImproved;
  // A manifest excuses what happens to a model, but not that it is absent or another one, nor a
  // rewrite that is wrong.
  const bool is_excused = !known_failure.empty() && !result && failures[0].kind != "file" &&
                          failures[0].kind != "rewrite";
  return is_excused ? Status::kKnownFailure : Status::kFailed;
}

int ZooReport::Count(Row::Status status) const {
  return static_cast<int>(std::ranges::count(models, status, &Row::status));
}

std::string ZooReport::Summary() const {
  using enum Row::Status;
  const auto part = [](size_t count, std::string_view before, std::string_view after) {
    return count > 0 ? absl::StrCat(before, count, after) : "";
  };
  return absl::StrCat(
      Count(kPassed) + Count(kImproved), " of ", models.size(), " models passed",
      part(Count(kImproved), " (", " improved)"), part(Count(kFailed), ", ", " failed"),
      part(Count(kKnownFailure), ", ", " known to fail"),
      part(problems.size(), ", and ", problems.size() == 1 ? " other problem" : " other problems"));
}

void ZooReport::AddExample(const Json& example) {
  Json& kept = examples[example.at("rule")];
  if (kept.is_null() || example.at("model") < kept.at("model")) kept = example;
}

void to_json(Json& json, const Row& row) {
  json = {{"name", row.name},
          {"status", row.status()},
          {"failures", row.failures},
          {"known_failure", row.known_failure},
          {"command", row.command},
          {"seconds", row.seconds},
          {"peak_bytes", row.peak_bytes},
          {"result", row.result ? Json(*row.result) : Json()},
          {"baseline", row.baseline ? Json(*row.baseline) : Json()},
          {"improvements", row.improvements},
          {"report", row.report}};
}

void from_json(const Json& json, Row& row) {
  json.at("name").get_to(row.name);
  json.at("failures").get_to(row.failures);
  json.at("known_failure").get_to(row.known_failure);
  json.at("command").get_to(row.command);
  json.at("seconds").get_to(row.seconds);
  json.at("peak_bytes").get_to(row.peak_bytes);
  if (!json.at("result").is_null()) json.at("result").get_to(row.result.emplace());
  if (!json.at("baseline").is_null()) json.at("baseline").get_to(row.baseline.emplace());
  json.at("improvements").get_to(row.improvements);
  row.report = json.at("report");
}

void to_json(Json& json, const ZooReport& report) {
  using enum Row::Status;
  json = {{"version", kFormatVersion},
          {"passed", report.passed()},
          {"summary", report.Summary()},
          {"counts",
           {{"passed", report.Count(kPassed) + report.Count(kImproved)},
            {"improved", report.Count(kImproved)},
            {"failed", report.Count(kFailed)},
            {"known_failures", report.Count(kKnownFailure)}}},
          {"path", report.path},
          {"onnxfold_version", report.onnxfold_version},
          {"options", report.options},
          {"only", report.only},
          {"shard", report.shard},
          {"selected", report.selected},
          {"models", report.models},
          {"problems", report.problems},
          {"notes", report.notes},
          {"examples", report.examples}};
}

ZooReport ReadReport(const std::filesystem::path& path) try {
  const Json json = ReadJsonFile(path);
  JsonObject file(json, path.string());
  CheckVersion(file);
  ZooReport report;
  json.at("path").get_to(report.path);
  json.at("onnxfold_version").get_to(report.onnxfold_version);
  report.options = json.at("options");
  json.at("only").get_to(report.only);
  json.at("shard").get_to(report.shard);
  if (report.shard.count < 1 || report.shard.count > Shard::kMost) file.FailOn("shard", "valid");
  json.at("selected").get_to(report.selected);
  json.at("models").get_to(report.models);
  json.at("problems").get_to(report.problems);
  json.at("notes").get_to(report.notes);
  for (const Json& example : json.at("examples")) report.AddExample(example);
  return report;
} catch (const Json::exception& error) {
  Fail("%s is not what onnxfold zoo --json writes: %s", path.string(), error.what());
}

}  // namespace onnxfold::zoo
