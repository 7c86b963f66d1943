// Reports for people.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onnxfold/onnxfold.h"

namespace onnxfold::cli {

std::string ToText(const Report& report, double seconds);
std::string ToText(const std::vector<Finding>& findings);
std::string ToText(const Analysis& analysis);
std::string ToText(const std::vector<RuleInfo>& rules);
std::string ToMarkdown(const std::vector<RuleInfo>& rules);

// Escapes control characters, so that a name from a model cannot steer the terminal.
std::string Printable(std::string_view text);

}  // namespace onnxfold::cli
