#include "api/rule_selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "onnxfold/ir/error.h"
#include "onnxfold/onnxfold.h"

namespace onnxfold {
namespace {

std::set<std::string, std::less<>> NamesMatching(const std::vector<std::string>& patterns) {
  std::set<std::string, std::less<>> names;
  for (const std::string& pattern : patterns) {
    bool matches_any = false;
    for (const RuleInfo& rule : ListRules()) {
      if (fnmatch(pattern.c_str(), rule.name.c_str(), 0) != 0) continue;
      matches_any = true;
      names.insert(rule.name);
    }
    if (!matches_any) Fail("there is no rule \"%s\" (see onnxfold rules)", pattern);
  }
  return names;
}

}  // namespace

std::vector<RuleInfo> ListRules() {
  const RuleSet rules = AllRules();
  std::vector<RuleInfo> list;
  for (const Rules* phase : {&rules.simplifying, &rules.finishing, &rules.legalizing}) {
    for (const Rule& rule : *phase) {
      if (std::ranges::count(list, rule.name, &RuleInfo::name) > 0) continue;
      list.push_back({std::string(rule.name), std::string(rule.summary)});
    }
  }
  return list;
}

RuleSet SelectRules(RuleSet rules, const Options& options) {
  const auto only = NamesMatching(options.only);
  const auto skipped = NamesMatching(options.skip);
  for (Rules* phase : {&rules.simplifying, &rules.finishing, &rules.legalizing}) {
    std::erase_if(*phase, [&](const Rule& rule) {
      return skipped.contains(rule.name) || (!only.empty() && !only.contains(rule.name));
    });
  }
  return rules;
}

}  // namespace onnxfold
