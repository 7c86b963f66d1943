#pragma once

#include "onnxfold/options.h"
#include "passes/rules.h"

namespace onnxfold {

// All the rules of each pass, in order: with the caller's own, and as Options::only and
// Options::skip select. Fails on a pattern that matches no rule.
RuleSet SelectRules(RuleSet rules, const Options& options);

}  // namespace onnxfold
