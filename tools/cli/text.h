// Reports for people.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onnxfold/onnxfold.h"
#include "tools/text/display.h"  // IWYU pragma: export
#include "tools/verify/verification.h"

namespace onnxfold::cli {

std::string ToText(const Report& report, double seconds);
std::string ToText(const std::vector<Finding>& findings);
std::string ToText(const Verification& verification);
std::string ToText(const Analysis& analysis);
std::string ToText(const std::vector<RuleInfo>& rules);
std::string ToMarkdown(const std::vector<RuleInfo>& rules);

}  // namespace onnxfold::cli
