#include "tools/runtime/evaluator.h"

#include "io/tensor_proto.h"
#include "tools/runtime/onnxruntime.h"

namespace onnxfold {

Evaluator OnnxRuntimeEvaluator(std::filesystem::path library) {
  return [library = std::move(library), runtime = std::shared_ptr<OnnxRuntime>()](
             const pb::ModelProto& model, std::vector<pb::TensorProto>& outputs) mutable {
    if (runtime == nullptr) {
      absl::StatusOr<std::unique_ptr<OnnxRuntime>> opened = OnnxRuntime::Open(library);
      if (!opened.ok()) return opened.status();
      runtime = *std::move(opened);
    }
    const absl::StatusOr<NamedTensors> results = runtime->Run(model.SerializeAsString(), {});
    if (!results.ok()) return results.status();
    for (const pb::ValueInfoProto& output : model.graph().output()) {
      outputs.push_back(ToProto(results->at(output.name())));
    }
    return absl::OkStatus();
  };
}

}  // namespace onnxfold
