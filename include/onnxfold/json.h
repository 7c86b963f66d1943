// Options and reports as JSON, in the form that the command, the C API and Python share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "onnxfold/analysis.h"
#include "onnxfold/options.h"
#include "onnxfold/report.h"

#pragma GCC visibility push(default)
namespace onnxfold {

// Sets the options that an object names, such as {"static": true, "dims": {"batch": 1}}, and leaves
// the others. After a failure `options` is as it was.
absl::Status ParseOptions(std::string_view json, Options& options);

// The inverse: the options that are plain data, and differ from their defaults.
std::string ToJson(const Options& options);

std::string ToJson(const Report& report);
std::string ToJson(const Analysis& analysis);
std::string ToJson(const std::vector<Finding>& findings);

}  // namespace onnxfold
#pragma GCC visibility pop
