#pragma once

#include <string>
#include <utility>

#include "tests/support/rewriting.h"

namespace onnxfold {

// `members` are those of a profile's JSON object.
inline RuleTest On(const std::string& members, int opset = 18, Trials trials = {}) {
  return {.opset = opset, .trials = std::move(trials), .target = "{" + members + "}"};
}

}  // namespace onnxfold
