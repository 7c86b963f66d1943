// Tests of rules: text in, text out, and then executed.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string_view>

#include "tests/support/execute.h"

namespace onnxfold {

struct RuleTest {
  int opset = 18;
  Trials trials = {};
  std::string target = {};  // As Options::target.
};

// `rules` is a list of names with commas between, or "*" for the whole pipeline. Constant folding
// runs beside them.
//
// The rules turn `before` into `after`, names and the order of nodes aside. The result passes
// ONNX's checker, gives the same outputs in ONNX Runtime, and is not changed by a second run.
void ExpectRewrite(std::string_view rules, std::string_view before, std::string_view after,
                   const RuleTest& test = {});

// The rule leaves the model as it is, and gives a reason that contains `reason`.
void ExpectRefusal(std::string_view rule, std::string_view reason, std::string_view model,
                   const RuleTest& test = {});

// The rules leave the model as it is.
void ExpectUnchanged(std::string_view rules, std::string_view model, const RuleTest& test = {});

}  // namespace onnxfold
