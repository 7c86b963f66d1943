#include "io/validate.h"

#include "io/schema_lookup.h"
#include "onnx/checker.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {

void ValidateHeader(const pb::ModelProto& model) {
  // A program can build ONNX so that it registers no schema until asked to.
  if (pb::OpSchemaRegistry::Schema("Identity") == nullptr) {
    throw Error(absl::StatusCode::kInternal,
                "ONNX has no schemas in this program: call RegisterOnnxOperatorSetSchema first");
  }
  if (!model.has_graph() || !model.has_ir_version()) {
    Fail("not an ONNX model: it has no %s", model.has_graph() ? "IR version" : "graph");
  }
  if (model.ir_version() > pb::IR_VERSION) {
    Fail("IR version %d is newer than %d, the last that this onnxfold knows", model.ir_version(),
         static_cast<int>(pb::IR_VERSION));
  }
  if (model.opset_import_size() == 0 && model.ir_version() >= 3) Fail("the model imports no opset");
  for (const pb::OperatorSetIdProto& import : model.opset_import()) {
    if (!IsDefaultDomain(import.domain())) continue;
    if (import.version() < 1 || import.version() > NewestOpset()) {
      Fail("opset %d is not one of 1 to %d, which this onnxfold knows", import.version(),
           NewestOpset());
    }
  }
}

bool ValidateNode(const pb::NodeProto& node, const Model& model) {
  const pb::OpSchema* schema = FindSchema(model, node.domain(), node.op_type());
  if (schema == nullptr) return false;
  try {
    schema->Verify(node);
  } catch (const pb::checker::ValidationError& error) {
    Fail("%s \"%s\" is invalid: %s", node.op_type(),
         node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name(),
         error.what());
  }
  return true;
}

}  // namespace onnxfold
