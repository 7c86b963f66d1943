#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "onnxfold/ir/model.h"
#include "tools/runtime/worker.h"
#include "tools/verify/verify.h"

namespace onnxfold::verify {

// What the runs of one verification share: the runtime, and a folder for the models that it loads.
// The folder goes when this does, or when the process is killed.
class Lab {
 public:
  explicit Lab(const VerifyOptions& options);
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;
  ~Lab();

  const VerifyOptions& options() const { return options_; }
  const OnnxRuntime& runtime() const { return *runtime_; }
  absl::Duration run_limit() const { return absl::Seconds(options_.run_timeout); }

  // Each returns the path of a new model file.
  std::filesystem::path Store(const Model& model);
  std::filesystem::path Store(std::string_view bytes);
  // Frees the space of a stored model.
  void Discard(const std::filesystem::path& stored) const;

  std::unique_ptr<Worker> Launch(const std::filesystem::path& model) const;

 private:
  std::filesystem::path NewPath();

  VerifyOptions options_;
  std::unique_ptr<OnnxRuntime> runtime_;
  std::filesystem::path folder_;
  std::optional<Child> janitor_;
  int stored_ = 0;
};

}  // namespace onnxfold::verify
