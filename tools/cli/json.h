// Reports for programs.
#pragma once

#include <string>

#include "onnxfold/analysis.h"
#include "onnxfold/report.h"

namespace onnxfold::cli {

std::string ToJson(const Report& report);
std::string ToJson(const std::vector<Finding>& findings);
std::string ToJson(const Analysis& analysis);

}  // namespace onnxfold::cli
