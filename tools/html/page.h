// Reports as web pages: one file each, without scripts, which loads nothing.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace onnxfold::html {

// From the JSON report of optimizing `input` into `output`, or of verifying the two.
std::string ReportPage(const nlohmann::json& report, const std::string& input,
                       const std::string& output);

// These add what the templates show beyond the JSON: totals and bars to an optimizer's report, and
// drawings to a list of examples, which is sorted by `rules_fired`.
void AddTotals(nlohmann::json& report);
void AddDrawings(nlohmann::json& examples, const nlohmann::json& rules_fired);

}  // namespace onnxfold::html
