#pragma once

#include "onnxfold/options.h"
#include "passes/rules.h"

namespace onnxfold {

// Applies Options::only and Options::skip. Fails on a pattern that matches no rule.
RuleSet SelectRules(RuleSet rules, const Options& options);

}  // namespace onnxfold
