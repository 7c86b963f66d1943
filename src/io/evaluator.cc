#include "io/evaluator.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "io/export.h"
#include "io/tensor_proto.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

pb::ModelProto AsModel(const Model& model, const Node& node) {
  Model single;
  single.ir_version = std::max<int64_t>(model.ir_version, 4);  // So that it needs no inputs.
  single.opset = model.opset;
  Values inputs;
  for (const Value* input : node.inputs) {
    inputs.push_back(input != nullptr ? single.Constant(*input->tensor()) : nullptr);
  }
  const Node& copy = single.NewNode(single.graph(), node.op, inputs, node.attributes, 0);
  for (const Value* output : node.outputs) {
    if (output == nullptr) {
      single.Edit(copy).outputs.push_back(nullptr);
      continue;
    }
    const Value* result = single.AddOutput(copy);
    single.Edit(*result).facts.type = output->type();
    single.AddOutput(single.graph(), {absl::StrCat("y", output->index)}, result);
  }
  single.Attach(copy);
  pb::ModelProto proto;
  Export(single, proto);
  return proto;
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> EvaluateWith(const Evaluator& evaluator, const Model& model,
                                                 const Node& node) {
  const pb::ModelProto single = AsModel(model, node);
  std::vector<pb::TensorProto> protos;
  if (absl::Status status = evaluator(single, protos); !status.ok()) return status;
  if (std::ssize(protos) != single.graph().output_size()) {
    return absl::InternalError("the evaluator gave another number of outputs");
  }
  try {
    std::vector<Tensor> results;
    for (auto proto = protos.begin(); const Value* output : node.outputs) {
      results.push_back(output != nullptr ? TensorReader().Take(*proto++) : Tensor());
    }
    return results;
  } catch (const Error& error) {
    return absl::Status(error.code(), error.what());
  }
}

}  // namespace onnxfold
