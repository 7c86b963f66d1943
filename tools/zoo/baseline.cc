#include "tools/zoo/baseline.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "io/output_file.h"
#include "tools/zoo/selection.h"
#include "tools/zoo/versioned.h"

namespace onnxfold::zoo {
namespace {

struct Gauge {
  const char* key;
  const char* label;
  int64_t Measures::* member;
  bool is_optional = false;  // Written only where it is not zero.
  int slack_percent = 0;
};

constexpr std::array kGauges = {
    Gauge{"nodes", "nodes", &Measures::nodes},
    // A longer name or another producer string is no regression.
    Gauge{.key = "bytes", .label = "bytes", .member = &Measures::bytes, .slack_percent = 1},
    Gauge{"dynamic_dims", "dynamic dims", &Measures::dynamic_dims},
    Gauge{"fallback_nodes", "nodes left to the CPU", &Measures::fallback_nodes, true},
};

Measures ReadRow(JsonObject row) {
  Measures measures;
  const char* missing = row.Read("ops", measures.ops) ? nullptr : "ops";
  for (const Gauge& gauge : kGauges) {
    if (!row.Read(gauge.key, measures.*gauge.member) && !gauge.is_optional) missing = gauge.key;
    if (measures.*gauge.member < 0) row.FailOn(gauge.key, "at least 0");
  }
  row.RefuseOthers();
  if (missing != nullptr) Fail("%s lacks \"%s\"", row.place(), missing);
  return measures;
}

// One figure a line, in a fixed order, so that a diff shows just what changed.
std::string ToText(const Baseline& baseline) {
  nlohmann::ordered_json models = nlohmann::ordered_json::object();
  for (const auto& [name, measures] : baseline) {
    nlohmann::ordered_json& row = models[name];
    for (const Gauge& gauge : kGauges) {
      if (!gauge.is_optional || measures.*gauge.member != 0)
        row[gauge.key] = measures.*gauge.member;
    }
    row["ops"] = measures.ops;
  }
  return nlohmann::ordered_json{{"version", kFormatVersion}, {"models", models}}.dump(2) + "\n";
}

// Such as "Relu 0 → 2".
std::vector<std::string> GrownOps(const Measures& was, const Measures& now) {
  std::vector<std::string> grown;
  for (const auto& [op, count] : now.ops) {
    const int64_t old_count = was.ops.contains(op) ? was.ops.at(op) : 0;
    if (count > old_count) grown.push_back(absl::StrCat(op, " ", old_count, " → ", count));
  }
  return grown;
}

void CompareRow(const Measures& was, Row& row) {
  const Measures& now = *row.result;
  std::vector<std::string> regressions;
  for (const Gauge& gauge : kGauges) {
    const int64_t old_value = was.*gauge.member;
    const int64_t change = now.*gauge.member - old_value;
    if (std::abs(change) <= old_value / 100 * gauge.slack_percent) continue;
    (change > 0 ? regressions : row.improvements)
        .push_back(absl::StrCat(gauge.label, " ", old_value, " → ", now.*gauge.member));
  }
  // An operator may become more frequent only for a gain, as when several nodes fuse into it.
  if (!regressions.empty() || row.improvements.empty()) {
    std::ranges::move(GrownOps(was, now), std::back_inserter(regressions));
  }
  if (regressions.empty()) return;
  row.failures.push_back({"baseline", "regression: " + absl::StrJoin(regressions, ", ")});
}

std::vector<std::string> RowsWithoutModel(const Baseline& baseline, const ZooReport& report) {
  std::vector<std::string> names;
  for (const auto& [name, measures] : baseline) {
    if (IsSelected(name, report.only) && !std::ranges::binary_search(report.selected, name)) {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace

Baseline ReadBaseline(const std::filesystem::path& path) {
  const Json json = ReadJsonFile(path);
  JsonObject file(json, path.string());
  CheckVersion(file);
  const Json* models = file.Find("models");
  file.RefuseOthers();
  if (models == nullptr) Fail("%s lacks \"models\"", path.string());
  if (!models->is_object()) file.FailOn("models", "an object");
  Baseline baseline;
  for (const auto& [name, row] : models->items()) {
    baseline[name] = ReadRow({row, absl::StrCat(path.string(), ", \"", name, "\"")});
  }
  return baseline;
}

void ForgetComparison(ZooReport& report) {
  const auto is_comparison = [](const Failure& failure) { return failure.kind == "baseline"; };
  std::erase_if(report.problems, is_comparison);
  for (Row& row : report.models) {
    std::erase_if(row.failures, is_comparison);
    row.improvements.clear();
    row.baseline.reset();
  }
}

void Compare(const Baseline& baseline, Row& row) {
  if (const auto found = baseline.find(row.name); found != baseline.end()) {
    row.baseline = found->second;
    if (row.result) CompareRow(found->second, row);
  } else if (row.result) {
    row.failures.push_back({"baseline", "not in the baseline: add it with --update-baseline"});
  }
}

void Compare(const Baseline& baseline, ZooReport& report) {
  ForgetComparison(report);
  for (Row& row : report.models) Compare(baseline, row);
  for (const std::string& name : RowsWithoutModel(baseline, report)) {
    report.problems.push_back({"baseline", absl::StrCat("the baseline has \"", name,
                                                        "\", but the zoo has no such model")});
  }
}

void UpdateBaseline(const std::filesystem::path& path, ZooReport& report) {
  if (!report.problems.empty()) {
    report.notes.emplace_back("The baseline was left as it is.");
    return;
  }
  // Shards on one machine may end at the same time. The file is replaced, so its folder is locked.
  const std::filesystem::path file = std::filesystem::weakly_canonical(absolute(path));
  const int folder = open(file.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  const absl::Cleanup unlock = [folder] { close(folder); };
  flock(folder, LOCK_EX);

  Baseline baseline = exists(file) ? ReadBaseline(path) : Baseline();
  int written = 0;
  for (const Row& row : report.models) {
    if (!row.result) continue;
    baseline[row.name] = *row.result;
    ++written;
  }
  report.notes.push_back(absl::StrCat("Rows written to ", path.string(), ": ", written, "."));
  for (const std::string& name : RowsWithoutModel(baseline, report)) {
    const bool is_shard = report.shard.count > 1;
    if (!is_shard) baseline.erase(name);
    report.notes.push_back(absl::StrCat("The row \"", name, "\" has no model, and ",
                                        is_shard ? "is not a shard's to remove." : "was removed."));
  }
  OutputFile output(file);
  output.Write(ToText(baseline));
  output.Commit();
}

}  // namespace onnxfold::zoo
