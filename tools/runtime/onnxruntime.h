// ONNX Runtime, opened at run time through its C API. The library never links it, since runtimes
// link the library.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "onnxfold/ir/tensor.h"

struct OrtApi;
struct OrtEnv;

namespace onnxfold {

using NamedTensors = std::map<std::string, Tensor>;

class OnnxRuntime {
 public:
  // Finds the shared library as the dynamic loader does.
  static absl::StatusOr<std::unique_ptr<OnnxRuntime>> Open();

  OnnxRuntime(const OnnxRuntime&) = delete;
  OnnxRuntime& operator=(const OnnxRuntime&) = delete;
  ~OnnxRuntime();

  // Runs a serialized model on one thread, with the runtime's own optimizations off. Every input
  // and output must be a tensor of numbers.
  absl::StatusOr<NamedTensors> Run(std::string_view model, const NamedTensors& inputs) const;

 private:
  OnnxRuntime(const OrtApi* api, OrtEnv* env) : api_(api), env_(env) {}

  const OrtApi* api_;
  OrtEnv* env_;
};

}  // namespace onnxfold
