// onnxfold, an optimizer for ONNX models.
//
// The functions neither throw, print nor keep global state, so several threads may call them at
// once for different models. They report failure through absl::Status:
//   kInvalidArgument     an option is bad, or a file is unreadable, unwritable or invalid
//   kFailedPrecondition  the model cannot be made static, or be raised to the opset; the message
//                        lists every obstacle
//   kCancelled           Options::progress returned false
//   kResourceExhausted   out of memory
//   kInternal            a fault of onnxfold's, or an exception from the caller's own code
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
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

// For a serialized model. `input` may be a view of `output`, which after a failure is as it was.
absl::StatusOr<Report> OptimizeBuffer(std::string_view input, std::string& output,
                                      const Options& options = {});

// In place. A weight that does not change keeps its buffer. After a failure the model is as it was.
absl::StatusOr<Report> Optimize(ONNX_NAMESPACE::ModelProto& model, const Options& options = {});

// These infer shapes, bounds and valid rows, and change nothing.
absl::StatusOr<Analysis> AnalyzeFile(const std::filesystem::path& input,
                                     const Options& options = {});
absl::StatusOr<Analysis> AnalyzeBuffer(std::string_view input, const Options& options = {});
absl::StatusOr<Analysis> Analyze(const ONNX_NAMESPACE::ModelProto& model,
                                 const Options& options = {});

// What Options::target would refuse or get wrong. These too change nothing.
absl::StatusOr<std::vector<Finding>> CheckFile(const std::filesystem::path& input,
                                               const Options& options);
absl::StatusOr<std::vector<Finding>> CheckBuffer(std::string_view input, const Options& options);
absl::StatusOr<std::vector<Finding>> Check(const ONNX_NAMESPACE::ModelProto& model,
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
