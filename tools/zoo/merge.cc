#include "tools/zoo/merge.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"

namespace onnxfold::zoo {
namespace {

// Empty if they are of one run.
std::string_view Disagreement(const ZooReport& a, const ZooReport& b) {
  if (a.shard.count != b.shard.count) return "the number of shards";
  if (a.onnxfold_version != b.onnxfold_version) return "the version of onnxfold";
  if (a.options != b.options) return "the options";
  return a.selected != b.selected ? "which models there are" : "";
}

std::vector<Failure> FaultsOfShards(const std::vector<ZooReport>& shards) {
  std::vector<Failure> faults;
  const auto add = [&](int index, int count, std::string_view what) {
    faults.push_back({"shards", absl::StrFormat("shard %d/%d %s", index, count, what)});
  };
  const ZooReport& first = shards.front();
  std::set<int> seen;
  for (const ZooReport& report : shards) {
    const auto [index, count] = report.shard;
    if (const std::string_view subject = Disagreement(first, report); !subject.empty()) {
      add(index, count, absl::StrFormat("differs from the first in %s", subject));
    }
    if (!seen.insert(index).second) add(index, count, "is there twice");
  }
  for (int index = 1; index <= first.shard.count; ++index) {
    if (!seen.contains(index)) add(index, first.shard.count, "is missing");
  }
  return faults;
}

// Shards that saw files of other sizes have split the zoo in other ways.
void CheckCoverage(ZooReport& merged) {
  std::multiset<std::string> run;
  for (const Row& row : merged.models) run.insert(row.name);
  for (const std::string& name : merged.selected) {
    if (run.count(name) == 1) continue;
    merged.problems.push_back(
        {"shards", absl::StrFormat("\"%s\" ran in %d shards", name, run.count(name))});
  }
}

}  // namespace

ZooReport Merge(const std::vector<ZooReport>& shards) {
  const ZooReport& first = shards.front();
  ZooReport merged{.path = first.path,
                   .onnxfold_version = first.onnxfold_version,
                   .options = first.options,
                   .only = first.only,
                   .selected = first.selected,
                   .problems = FaultsOfShards(shards)};
  for (const ZooReport& report : shards) {
    merged.models.insert(merged.models.end(), report.models.begin(), report.models.end());
    for (const auto& [rule, example] : report.examples) merged.AddExample(example);
  }
  std::ranges::stable_sort(merged.models, {}, &Row::name);
  if (merged.problems.empty()) CheckCoverage(merged);
  for (const ZooReport& report : shards) {
    for (const Failure& problem : report.problems) {
      if (std::ranges::count(merged.problems, problem.message, &Failure::message) > 0) continue;
      merged.problems.push_back(problem);
    }
  }
  return merged;
}

}  // namespace onnxfold::zoo
