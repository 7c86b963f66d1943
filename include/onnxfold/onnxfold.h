// onnxfold, an optimizer for ONNX models.
//
// The functions report failure through absl::Status, and keep no global state:
//   kInvalidArgument     an option is bad, or a file is unreadable, unwritable or invalid
//   kFailedPrecondition  the model cannot be made static, or be raised to the opset; the message
//                        lists every obstacle
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "onnxfold/analysis.h"  // IWYU pragma: export
#include "onnxfold/options.h"   // IWYU pragma: export
#include "onnxfold/report.h"    // IWYU pragma: export

#pragma GCC visibility push(default)
namespace onnxfold {

// `output` may be `input`. After a failure it is as it was.
absl::StatusOr<Report> OptimizeFile(const std::filesystem::path& input,
                                    const std::filesystem::path& output,
                                    const Options& options = {});

// In place. After a failure the model is as it was.
absl::StatusOr<Report> Optimize(ONNX_NAMESPACE::ModelProto& model, const Options& options = {});

// Infers shapes, bounds and valid rows, and changes nothing.
absl::StatusOr<Analysis> AnalyzeFile(const std::filesystem::path& input,
                                     const Options& options = {});

// What Options::target would refuse or get wrong. Changes nothing.
absl::StatusOr<std::vector<Finding>> CheckFile(const std::filesystem::path& input,
                                               const Options& options);

struct RuleInfo {
  std::string name;
  std::string summary;
};
// In the order in which they are tried.
std::vector<RuleInfo> ListRules();

const char* Version();

}  // namespace onnxfold
#pragma GCC visibility pop
