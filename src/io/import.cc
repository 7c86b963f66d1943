#include "io/import.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "io/spelling.h"
#include "io/validate.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/walk.h"

namespace onnxfold {
namespace {

// Older opsets broadcast by attribute, among other differences, and ONNX Runtime does not run them.
// Their nodes are carried through as operators that we do not know.
constexpr int kOldestModelledOpset = 7;

constexpr std::array kClearModelledAttributeFields = {
    &pb::AttributeProto::clear_name,   &pb::AttributeProto::clear_type,
    &pb::AttributeProto::clear_i,      &pb::AttributeProto::clear_f,
    &pb::AttributeProto::clear_s,      &pb::AttributeProto::clear_t,
    &pb::AttributeProto::clear_g,      &pb::AttributeProto::clear_ints,
    &pb::AttributeProto::clear_floats, &pb::AttributeProto::clear_strings,
    &pb::AttributeProto::clear_graphs,
};

std::shared_ptr<const Declaration> Declare(const pb::ValueInfoProto& info) {
  ValidateRank(info.name(), info.type().tensor_type().shape().dim_size());
  Declaration declaration = ToDeclaration(info.type());
  declaration.fields = info.SerializeAsString();
  return std::make_shared<const Declaration>(std::move(declaration));
}

template <typename Field>
auto ToVector(const Field& field) {
  return std::vector(field.begin(), field.end());
}

// The tensor of a Constant node, unless it is sparse.
std::optional<Tensor> ConstantOf(const Attribute& attribute) {
  const Attribute::Payload& value = attribute.value;
  if (const auto* tensor = std::get_if<Tensor>(&value)) return *tensor;
  if (const auto* i = std::get_if<int64_t>(&value)) {
    return Tensor::FromInts(DType::kInt64, {}, {i, 1});
  }
  if (const auto* f = std::get_if<float>(&value)) {
    return Tensor::FromFloats(DType::kFloat, {}, {f, 1});
  }
  if (const auto* s = std::get_if<std::string>(&value)) return Tensor::FromStrings({}, {*s});
  if (const auto* ints = std::get_if<Ints>(&value)) {
    return Tensor::FromInts(DType::kInt64, {std::ssize(*ints)}, *ints);
  }
  if (const auto* floats = std::get_if<std::vector<float>>(&value)) {
    return Tensor::FromFloats(DType::kFloat, {std::ssize(*floats)}, *floats);
  }
  if (const auto* strings = std::get_if<std::vector<std::string>>(&value)) {
    return Tensor::FromStrings({std::ssize(*strings)}, *strings);
  }
  return std::nullopt;
}

// Imports one graph. Nodes may come in any order, so all values are defined before any is used.
class GraphImporter {
 public:
  GraphImporter(Model& model, TensorReader& tensors, const Graph& graph, const GraphImporter* outer)
      : model_(model), tensors_(tensors), graph_(graph), outer_(outer) {}

  void Import(pb::GraphProto& proto) {
    scope_.reserve(proto.node_size() + proto.initializer_size() + proto.input_size());
    ImportInputsAndInitializers(proto);
    std::vector<std::pair<const Node*, pb::NodeProto*>> nodes;
    for (pb::NodeProto& node : *proto.mutable_node()) {
      if (const Node* defined = DefineNode(node)) nodes.emplace_back(defined, &node);
    }
    for (const auto& [node, node_proto] : nodes) ConnectNode(*node, *node_proto);
    for (const pb::ValueInfoProto& info : proto.value_info()) DeclareIfComputed(info);
    ImportOutputs(proto);
    SortedNodes(graph_);  // Fails on a cycle.

    model_.Edit(graph_).name = proto.name();
    proto.clear_name();
    proto.clear_node();
    proto.clear_initializer();
    proto.clear_sparse_initializer();
    proto.clear_input();
    proto.clear_output();
    proto.clear_value_info();
    model_.Edit(graph_).other_fields = proto.SerializeAsString();
  }

 private:
  void Define(const std::string& name, const Value* value) {
    if (!scope_.try_emplace(name, value).second) Fail("\"%s\" is defined twice", name);
  }

  const Value* Find(const std::string& name) const {
    const auto found = scope_.find(name);
    if (found != scope_.end()) return found->second;
    return outer_ != nullptr ? outer_->Find(name) : nullptr;
  }

  void InlineData(auto& proto) {
    ForEachTensor(proto, [&](pb::TensorProto& tensor) { tensors_.Inline(tensor); });
  }

  void ImportInputsAndInitializers(pb::GraphProto& proto) {
    std::vector<const pb::TensorProto*> opaque;
    for (pb::TensorProto& initializer : *proto.mutable_initializer()) {
      if (tensors_.IsOpaque(initializer)) {
        opaque.push_back(&initializer);
        continue;
      }
      const std::string name = initializer.name();
      const Tensor tensor = tensors_.Take(initializer);
      // The last of several wins, as in ONNX Runtime.
      scope_[name] = model_.Constant(tensor, name, initializer.SerializeAsString());
    }
    for (const pb::ValueInfoProto& input : proto.input()) {
      std::optional<Tensor> default_value;
      if (const auto found = scope_.find(input.name());
          found != scope_.end() && found->second->is_constant()) {
        // Before IR version 4 every initializer had to be listed, and none can be overridden.
        if (model_.ir_version < 4 && outer_ == nullptr) continue;
        default_value = *found->second->tensor();
        scope_.erase(found);
      }
      const Value* value = model_.AddInput(graph_, input.name());
      model_.Edit(graph_).inputs.back().default_value = std::move(default_value);
      model_.Edit(*value).declaration = Declare(input);
      Define(input.name(), value);
    }
    for (pb::SparseTensorProto& sparse : *proto.mutable_sparse_initializer()) {
      ValidateDims(sparse.values().name(), sparse.dims());
      InlineData(sparse);
      AddOpaque(sparse.values().name(),
                {.type = DTypeFromNumber(sparse.values().data_type()),
                 .shape = Shape(sparse.dims().begin(), sparse.dims().end())},
                sparse.SerializeAsString(), /*is_sparse=*/true);
    }
    for (const pb::TensorProto* tensor : opaque) {
      AddOpaque(tensor->name(), FactsOfOpaque(*tensor), tensor->SerializeAsString(),
                /*is_sparse=*/false);
    }
  }

  void AddOpaque(const std::string& name, Facts facts, Passthrough fields, bool is_sparse) {
    const Value* value = Find(name);  // It may be an input's default.
    if (value == nullptr || value->graph != &graph_) {
      Define(name, value = model_.NewValue(graph_, name));
      model_.Edit(*value).facts = std::move(facts);
    }
    model_.Edit(graph_).opaque_initializers.push_back({value, std::move(fields), is_sparse});
  }

  bool HasOpaqueTensor(const pb::NodeProto& node) const {
    return std::ranges::any_of(node.attribute(), [&](const pb::AttributeProto& attribute) {
      return attribute.has_t() && tensors_.IsOpaque(attribute.t());
    });
  }

  // Null for a Constant, which becomes a constant.
  const Node* DefineNode(pb::NodeProto& proto) {
    if (proto.domain() == "ai.onnx") proto.clear_domain();
    const bool is_standard = ValidateNode(proto, model_) && proto.domain().empty();
    Op op = is_standard ? OpNamed(proto.op_type()) : Op::kOther;
    // A rule would take an attribute that it cannot read for one that is absent.
    if (op != Op::kConstant && HasOpaqueTensor(proto)) op = Op::kOther;
    if (op == Op::kConstant && proto.attribute_size() == 1 &&
        !proto.attribute(0).has_sparse_tensor()) {
      if (const auto tensor = ConstantOf(ImportAttribute(*proto.mutable_attribute(0)))) {
        Define(proto.output(0), model_.Constant(*tensor, proto.output(0)));
        return nullptr;
      }
    }
    Node& node = model_.Edit(
        model_.NewNode(graph_, model_.opset < kOldestModelledOpset ? Op::kOther : op, {}, {}, 0));
    node.position = node.id;
    node.type = proto.op_type();
    node.domain = proto.domain();
    node.name = proto.name();
    for (const std::string& name : proto.output()) {
      if (name.empty()) {
        node.outputs.push_back(nullptr);
      } else {
        const Value* output = model_.AddOutput(node);
        model_.Edit(*output).name = name;
        Define(name, output);
      }
    }
    return &node;
  }

  void ConnectNode(const Node& defined, pb::NodeProto& proto) {
    Node& node = model_.Edit(defined);
    for (const std::string& name : proto.input()) {
      node.inputs.push_back(name.empty() ? nullptr : Find(name));
      if (!name.empty() && node.inputs.back() == nullptr) {
        Fail("%s reads \"%s\", which nothing produces", node.Describe(), name);
      }
    }
    while (node.op != Op::kOther && !node.inputs.empty() && node.inputs.back() == nullptr) {
      node.inputs.pop_back();
    }
    for (pb::AttributeProto& attribute : *proto.mutable_attribute()) {
      node.attributes.push_back(ImportAttribute(attribute));
    }
    for (const Graph* subgraph : node.Subgraphs()) model_.Edit(*subgraph).owner = &node;
    MoveAttributesToInputs(model_, node);
    model_.Attach(node);

    proto.clear_input();
    proto.clear_output();
    proto.clear_name();
    proto.clear_op_type();
    proto.clear_domain();
    proto.clear_attribute();
    node.other_fields = proto.SerializeAsString();
  }

  const Graph* ImportSubgraph(pb::GraphProto& proto) {
    const Graph& subgraph = model_.NewGraph({});
    GraphImporter(model_, tensors_, subgraph, this).Import(proto);
    return &subgraph;
  }

  Attribute::Payload TakePayload(pb::AttributeProto& proto) {
    switch (proto.type()) {
      case pb::AttributeProto::INT:
        return proto.i();
      case pb::AttributeProto::FLOAT:
        return proto.f();
      case pb::AttributeProto::STRING:
        return proto.s();
      case pb::AttributeProto::INTS:
        return Ints(proto.ints().begin(), proto.ints().end());
      case pb::AttributeProto::FLOATS:
        return ToVector(proto.floats());
      case pb::AttributeProto::STRINGS:
        return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
      case pb::AttributeProto::TENSOR:
        if (tensors_.IsOpaque(proto.t())) return Attribute::Opaque{proto.SerializeAsString()};
        return tensors_.Take(*proto.mutable_t());
      case pb::AttributeProto::GRAPH:
        return ImportSubgraph(*proto.mutable_g());
      case pb::AttributeProto::GRAPHS: {
        std::vector<const Graph*> graphs;
        for (pb::GraphProto& g : *proto.mutable_graphs()) graphs.push_back(ImportSubgraph(g));
        return graphs;
      }
      default:
        InlineData(proto);
        return Attribute::Opaque{proto.SerializeAsString()};
    }
  }

  Attribute ImportAttribute(pb::AttributeProto& proto) {
    Attribute attribute{proto.name(), TakePayload(proto)};
    if (!std::holds_alternative<Attribute::Opaque>(attribute.value) &&
        (proto.has_doc_string() || !proto.unknown_fields().empty())) {
      for (const auto clear : kClearModelledAttributeFields) (proto.*clear)();
      attribute.other_fields = proto.SerializeAsString();
    }
    return attribute;
  }

  void DeclareIfComputed(const pb::ValueInfoProto& info) {
    const auto found = scope_.find(info.name());
    if (found != scope_.end() && found->second->producer != nullptr) {
      model_.Edit(*found->second).declaration = Declare(info);
    }
  }

  void ImportOutputs(const pb::GraphProto& proto) {
    for (const pb::ValueInfoProto& output : proto.output()) {
      const Value* value = Find(output.name());
      if (value == nullptr) Fail("nothing produces the graph output \"%s\"", output.name());
      DeclareIfComputed(output);
      model_.AddOutput(graph_, {output.name(), Declare(output)}, value);
    }
    // Annotations refer to values by name, so those must stay.
    const auto keep = [&](const std::string& name) {
      if (const Value* value = Find(name)) {
        model_.AddOutput(graph_, {.name = name, .is_hidden = true}, value);
      }
    };
    if (outer_ != nullptr) return;
    for (const pb::TensorAnnotation& annotation : proto.quantization_annotation()) {
      keep(annotation.tensor_name());
      for (const auto& parameter : annotation.quant_parameter_tensor_names()) {
        keep(parameter.value());
      }
    }
    if (model_.has_training_info) {  // Any initializer may be trained.
      std::map<std::string, const Value*> sorted(scope_.begin(), scope_.end());
      for (const auto& [name, value] : sorted) keep(name);
    }
  }

  Model& model_;
  TensorReader& tensors_;
  const Graph& graph_;
  const GraphImporter* outer_;
  absl::flat_hash_map<std::string, const Value*> scope_;
};

}  // namespace

Declaration ToDeclaration(const pb::TypeProto& type) {
  Declaration declaration;
  if (!type.has_tensor_type()) {
    declaration.container_type = type.SerializeAsString();
    return declaration;
  }
  declaration.type = DTypeFromNumber(type.tensor_type().elem_type());
  if (!type.tensor_type().has_shape()) return declaration;
  auto& dims = declaration.dims.emplace();
  for (const pb::TensorShapeProto::Dimension& dim : type.tensor_type().shape().dim()) {
    // Exporters also spell "unknown" as -1, "-1", "?", "*" and "None".
    const std::string_view name = absl::StripAsciiWhitespace(dim.dim_param());
    if (dim.has_dim_value() && dim.dim_value() >= 0) {
      dims.emplace_back(dim.dim_value());
    } else if (name.empty() || name == "?" || name == "*" || name == "-1" || name == "None") {
      dims.emplace_back();
    } else {
      dims.emplace_back(dim.dim_param());
    }
  }
  return declaration;
}

std::unique_ptr<Model> Import(pb::ModelProto& proto, TensorReader& tensors) {
  auto model = std::make_unique<Model>();
  model->ir_version = proto.ir_version();
  model->has_training_info = proto.training_info_size() > 0;
  for (const pb::OperatorSetIdProto& import : proto.opset_import()) {
    (IsDefaultDomain(import.domain()) ? model->opset : model->other_opsets[import.domain()]) =
        static_cast<int>(import.version());
  }
  GraphImporter(*model, tensors, model->graph(), nullptr).Import(*proto.mutable_graph());

  proto.clear_graph();
  ForEachTensor(proto, [&](pb::TensorProto& tensor) { tensors.Inline(tensor); });
  model->other_fields = proto.SerializeAsString();
  model->external_files = tensors.ExternalFiles();
  return model;
}

}  // namespace onnxfold
