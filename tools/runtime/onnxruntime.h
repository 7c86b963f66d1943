// ONNX Runtime, opened at run time through its C API. The library never links it, since runtimes
// link the library.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/runtime/datum.h"

struct OrtApi;
struct OrtEnv;

namespace onnxfold {

using NamedTensors = std::map<std::string, Tensor>;

// Runs a model on one thread, with the runtime's own optimizations off. Fails by throwing Error.
using Session = std::function<NamedData(const NamedData& inputs)>;

class OnnxRuntime {
 public:
  // Without a `library`, finds it as the dynamic loader does, or else in the Python package.
  static absl::StatusOr<std::unique_ptr<OnnxRuntime>> Open(
      const std::filesystem::path& library = {});

  OnnxRuntime(const OnnxRuntime&) = delete;
  OnnxRuntime& operator=(const OnnxRuntime&) = delete;
  ~OnnxRuntime();

  const std::string& version() const { return version_; }

  // Throws Error: kUnavailable if a library is at fault, and not the model.
  Session Load(const std::filesystem::path& model,
               const std::vector<std::filesystem::path>& custom_op_libraries) const;

  // Runs a serialized model once. Every output must be a tensor of numbers.
  absl::StatusOr<NamedTensors> Run(std::string_view model, const NamedTensors& inputs) const;

 private:
  OnnxRuntime(const OrtApi* api, OrtEnv* env, std::string version)
      : api_(api), env_(env), version_(std::move(version)) {}

  const OrtApi* api_;
  OrtEnv* env_;
  std::string version_;
};

}  // namespace onnxfold
