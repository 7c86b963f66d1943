// Compares models by running them in ONNX Runtime, with its own optimizations off.
//
// A model that falls short is a Verification that has not passed. A status is for what the command
// ends with 2, such as an unreadable file, and for an optimization that fails.
//
// Each session lives in a forked process, so a crash or hang of the runtime spares the caller.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "onnxfold/options.h"
#include "onnxfold/report.h"
#include "tools/verify/verification.h"  // IWYU pragma: export

namespace onnxfold {

struct SerializedModel {
  std::string bytes;
};
using ModelSource = std::variant<std::filesystem::path, SerializedModel>;

struct VerifyOptions {
  // The user's inputs: test_data_set_N folders, folders of those, .npz files and .npy files.
  std::vector<std::filesystem::path> data;
  // How many inputs to generate. By default 8, or none if there is `data`.
  std::optional<int> trials;
  uint64_t seed = 0;

  // By a glob over the names of outputs; the longest that matches counts.
  std::map<std::string, double> rtol;
  std::map<std::string, double> atol;

  // The shared library. If empty, it is found as the dynamic loader finds libraries.
  std::filesystem::path onnxruntime;
  std::vector<std::filesystem::path> custom_op_libraries;
  // For one run of the original, in seconds.
  double run_timeout = 60;

  // A folder for the input on which the models differ. If empty, that is not saved.
  std::filesystem::path save_input;
};

// Whether `result` computes what `original` does. Of `options`, those that pin or cut a model are
// applied to the original.
absl::StatusOr<Verification> Verify(const ModelSource& original, const ModelSource& result,
                                    const VerifyOptions& verify_options = {},
                                    const Options& options = {});

struct VerifiedReport {
  Report report;
  Verification verification;
};

// OptimizeFile, except that `output` is written only if the result passes. After a mismatch the
// verification names the step at fault.
absl::StatusOr<VerifiedReport> OptimizeAndVerify(const ModelSource& input,
                                                 const std::filesystem::path& output,
                                                 const Options& options = {},
                                                 const VerifyOptions& verify_options = {});
// The same into memory. `output` is set only if the result passes.
absl::StatusOr<VerifiedReport> OptimizeAndVerify(const ModelSource& input, SerializedModel& output,
                                                 const Options& options = {},
                                                 const VerifyOptions& verify_options = {});

}  // namespace onnxfold
