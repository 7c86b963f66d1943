#include "io/validate.h"

#include <algorithm>

#include "io/model_limits.h"
#include "io/schema_lookup.h"
#include "onnx/checker.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

void ValidateNesting(const google::protobuf::RepeatedPtrField<pb::NodeProto>& nodes, int depth) {
  if (depth > kDeepestSubgraph) FailOnNesting();
  for (const pb::NodeProto& node : nodes) {
    for (const pb::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) ValidateNesting(attribute.g().node(), depth + 1);
      for (const auto& graph : attribute.graphs()) ValidateNesting(graph.node(), depth + 1);
    }
  }
}

// ONNX's own check lets a variadic input be omitted.
void RefuseGapInList(const pb::NodeProto& node, const pb::OpSchema& schema) {
  const std::vector<pb::OpSchema::FormalParameter>& parameters = schema.inputs();
  if (parameters.empty() || parameters.back().GetOption() != pb::OpSchema::Variadic) return;
  for (int i = static_cast<int>(parameters.size()) - 1; i < node.input_size(); ++i) {
    if (node.input(i).empty()) {
      throw pb::checker::ValidationError(absl::StrFormat("its input %d has no name", i));
    }
  }
}

}  // namespace

void ValidateHeader(const pb::ModelProto& model) {
  if (!model.has_graph() || !model.has_ir_version()) {
    Fail("not an ONNX model, or a truncated one: it has no %s",
         model.has_graph() ? "IR version" : "graph");
  }
  if (model.ir_version() > pb::IR_VERSION) {
    Fail("IR version %d is newer than %d, the last that this onnxfold knows", model.ir_version(),
         static_cast<int>(pb::IR_VERSION));
  }
  if (model.opset_import_size() == 0 && model.ir_version() >= 3) {
    Fail("the model imports no opset; it may be truncated");
  }
  for (const pb::OperatorSetIdProto& import : model.opset_import()) {
    if (!IsDefaultDomain(import.domain())) continue;
    if (import.version() < 1) Fail("there is no opset %d", import.version());
    if (import.version() > NewestOpset()) {
      Fail("opset %d is newer than %d, the last that this onnxfold knows", import.version(),
           NewestOpset());
    }
  }
}

void ValidateNesting(const pb::ModelProto& model) {
  ValidateNesting(model.graph().node(), 0);
  for (const pb::FunctionProto& function : model.functions()) ValidateNesting(function.node(), 0);
}

void FailOnNesting() {
  Fail("subgraphs or types are nested deeper than the limit of %d", kDeepestSubgraph);
}

void ValidateRank(const std::string& name, int rank) {
  if (rank > kLargestRank) {
    Fail("\"%s\" has %d dims, more than the limit of %d", name, rank, kLargestRank);
  }
}

void ValidateDims(const std::string& name, const google::protobuf::RepeatedField<int64_t>& dims) {
  ValidateRank(name, dims.size());
  if (std::ranges::any_of(dims, [](int64_t dim) { return dim < 0; })) {
    Fail("tensor \"%s\" has a negative dim", name);
  }
}

bool ValidateNode(const pb::NodeProto& node, const Model& model) {
  const pb::OpSchema* schema = FindSchema(model, node.domain(), node.op_type());
  if (schema == nullptr) return false;
  try {
    schema->Verify(node);
    RefuseGapInList(node, *schema);
  } catch (const pb::checker::ValidationError& error) {
    Fail("%s \"%s\" is invalid: %s", node.op_type(),
         node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name(),
         error.what());
  }
  return true;
}

}  // namespace onnxfold
