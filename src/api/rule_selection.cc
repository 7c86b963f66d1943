#include "api/rule_selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "onnxfold/ir/error.h"
#include "onnxfold/onnxfold.h"

namespace onnxfold {
namespace {

std::vector<RuleInfo> List(const RuleSet& rules) {
  std::vector<RuleInfo> list;
  for (const Rules* phase :
       {&rules.simplifying, &rules.finishing, &rules.preparing, &rules.legalizing}) {
    for (const Rule& rule : *phase) {
      if (std::ranges::count(list, rule.name, &RuleInfo::name) > 0) continue;
      list.push_back({std::string(rule.name), std::string(rule.summary)});
    }
  }
  return list;
}

void Prepend(const Rules& own, Rules& rules) {
  for (const Rule& rule : own) {
    if (rule.name.empty() || !rule.apply) Fail("a rule needs a name and a function to apply");
  }
  rules.insert(rules.begin(), own.begin(), own.end());
}

std::set<std::string, std::less<>> NamesMatching(const std::vector<std::string>& patterns,
                                                 const RuleSet& rules) {
  std::set<std::string, std::less<>> names;
  for (const std::string& pattern : patterns) {
    bool matches_any = false;
    for (const RuleInfo& rule : List(rules)) {
      if (fnmatch(pattern.c_str(), rule.name.c_str(), 0) != 0) continue;
      matches_any = true;
      names.insert(rule.name);
    }
    if (!matches_any) Fail("there is no rule \"%s\" (see onnxfold rules)", pattern);
  }
  return names;
}

}  // namespace

std::vector<RuleInfo> ListRules() { return List(AllRules()); }

RuleSet SelectRules(RuleSet rules, const Options& options) {
  Prepend(options.rules, rules.simplifying);
  Prepend(rules.simplifying, rules.finishing);
  Prepend(options.finishing_rules, rules.finishing);
  const auto only = NamesMatching(options.only, rules);
  const auto skipped = NamesMatching(options.skip, rules);
  for (Rules* phase : {&rules.simplifying, &rules.finishing, &rules.preparing, &rules.legalizing}) {
    std::erase_if(*phase, [&](const Rule& rule) {
      return skipped.contains(rule.name) || (!only.empty() && !only.contains(rule.name));
    });
  }
  return rules;
}

}  // namespace onnxfold
