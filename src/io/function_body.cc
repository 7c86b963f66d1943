#include "io/function_body.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "io/export.h"
#include "io/load.h"
#include "io/schema_lookup.h"
#include "io/spelling.h"
#include "onnx/defs/function.h"

namespace onnxfold {
namespace {

// Many operators got their bodies late, without changing. These two did change, at opset 13.
const pb::OpSchema* SchemaWithBody(const Node& node) {
  const bool changed = node.op == Op::kSoftmax || node.op == Op::kLogSoftmax;
  for (int opset = node.opset; opset <= (changed ? node.opset : NewestOpset()); ++opset) {
    const pb::OpSchema* schema = SchemaAt(opset, "", node.type);
    if (schema != nullptr && (schema->HasFunction() || schema->HasContextDependentFunction())) {
      return schema;
    }
  }
  return nullptr;
}

// The last that the opset has, or else the first.
int ChooseVersion(const std::vector<int>& versions, int opset) {
  const auto later = std::ranges::upper_bound(versions, opset);
  return later == versions.begin() ? *later : later[-1];
}

pb::TypeProto TypeOf(const Value* value) {
  pb::TypeProto type;
  if (value == nullptr) return type;
  pb::TypeProto::Tensor& tensor = *type.mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(value->type()));
  if (!value->has_rank()) return type;
  pb::TensorShapeProto& shape = *tensor.mutable_shape();
  for (const Dim dim : value->shape()) {
    pb::TensorShapeProto::Dimension& written = *shape.add_dim();
    if (dim.is_constant()) written.set_dim_value(dim.constant());
  }
  return type;
}

// A call of the operator, whose operands are those of `graph`.
pb::NodeProto Call(const Node& node, const Spelling& spelling, pb::GraphProto& graph) {
  pb::NodeProto call;
  call.set_op_type(node.type);
  for (size_t i = 0; i < spelling.inputs.size(); ++i) {
    graph.add_input()->set_name(absl::StrCat("input", i));
    call.add_input(spelling.inputs[i] != nullptr ? absl::StrCat("input", i) : "");
  }
  // Computing an omitted output too keeps the others in their places.
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    call.add_output(absl::StrCat("output", i));
    graph.add_output()->set_name(absl::StrCat("output", i));
  }
  for (const Attribute& attribute : spelling.attributes) {
    ExportPlainAttribute(attribute, *call.add_attribute());
  }
  return call;
}

std::unique_ptr<Model> Expand(const pb::OpSchema& schema, Node node) {
  node.opset = std::max(node.opset, schema.since_version());
  const std::optional<Spelling> spelling = Spell(node);
  if (!spelling) return nullptr;
  pb::ModelProto proto;
  const pb::NodeProto call = Call(node, *spelling, *proto.mutable_graph());
  pb::FunctionProto function;
  if (schema.HasFunction()) {
    function = *schema.GetFunction(ChooseVersion(schema.function_opset_versions(), node.opset));
  } else {
    std::vector<pb::TypeProto> types;
    std::ranges::transform(spelling->inputs, std::back_inserter(types), TypeOf);
    const int version =
        ChooseVersion(schema.context_dependent_function_opset_versions(), node.opset);
    if (!schema.BuildContextDependentFunction(pb::FunctionBodyBuildContextImpl(call, types),
                                              function, version)) {
      return nullptr;
    }
  }
  pb::FunctionExpandHelper(call, function, *proto.mutable_graph(), "body");
  proto.set_ir_version(pb::IR_VERSION);
  *proto.mutable_opset_import() = function.opset_import();
  return Load(std::move(proto));
}

}  // namespace

std::unique_ptr<Model> FunctionBodyOf(const Node& node) {
  const pb::OpSchema* schema = SchemaWithBody(node);
  try {
    return schema != nullptr ? Expand(*schema, node) : nullptr;
  } catch (const std::exception&) {  // libonnx reports with several types of exception.
    return nullptr;
  }
}

}  // namespace onnxfold
