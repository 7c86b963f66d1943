#include "tools/zoo/selection.h"

#include <fnmatch.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace onnxfold::zoo {
namespace {

bool Matches(const std::string& name, const std::string& glob) {
  const std::string pattern(absl::StripSuffix(glob, "/"));  // As a shell completes a folder.
  const std::string last_part = name.substr(name.rfind('/') + 1);
  for (const std::string& spelling : {name, last_part, OutputPathOf(name).string()}) {
    if (spelling == pattern || fnmatch(pattern.c_str(), spelling.c_str(), 0) == 0) return true;
  }
  return name.ends_with(".onnx") &&
         (fnmatch((pattern + ".onnx").c_str(), name.c_str(), 0) == 0 ||
          fnmatch((pattern + ".onnx").c_str(), last_part.c_str(), 0) == 0);
}

// Each in turn goes to the shard that has the least so far.
std::vector<Entry> ShareOf(std::vector<Entry> largest_first, Shard shard) {
  std::vector<int64_t> loads(std::min<size_t>(shard.count, largest_first.size()));
  std::vector<Entry> share;
  for (Entry& entry : largest_first) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += entry.bytes + 1;
    if (lightest - loads.begin() == shard.index - 1) share.push_back(std::move(entry));
  }
  return share;
}

}  // namespace

bool IsSelected(const std::string& name, const std::vector<std::string>& globs) {
  return globs.empty() ||
         std::ranges::any_of(globs, [&](const std::string& glob) { return Matches(name, glob); });
}

void Select(std::vector<Entry>& entries, ZooReport& report) {
  if (entries.empty()) report.problems.push_back({"models", "no model was found"});
  for (const std::string& glob : report.only) {
    if (std::ranges::none_of(entries, [&](const Entry& e) { return Matches(e.name, glob); })) {
      report.problems.push_back({"models", absl::StrCat("no model matches --only ", glob)});
    }
  }
  std::erase_if(entries, [&](const Entry& entry) { return !IsSelected(entry.name, report.only); });
  for (const Entry& entry : entries) report.selected.push_back(entry.name);
  std::ranges::stable_sort(entries, std::greater<>(), &Entry::bytes);
  entries = ShareOf(std::move(entries), report.shard);
}

}  // namespace onnxfold::zoo
