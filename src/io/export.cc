#include "io/export.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "io/functions.h"
#include "io/spelling.h"
#include "io/tensor_proto.h"
#include "ir/outputs.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/walk.h"

namespace onnxfold {
namespace {

void Restore(const Passthrough& fields, google::protobuf::MessageLite& proto) {
  if (!proto.MergeFromString(fields)) FailInternally("stored fields do not parse");
}

class UniqueNames {
 public:
  void Reserve(const std::string& name) { taken_.insert(name); }

  std::string Claim(const std::string& wish, std::string_view fallback) {
    if (!wish.empty() && taken_.insert(wish).second) return wish;
    const std::string stem = wish.empty() ? std::string(fallback) : wish + "_";
    int& suffix = last_suffix_[stem];
    while (true) {
      std::string name = absl::StrCat(stem, ++suffix);
      if (taken_.insert(name).second) return name;
    }
  }

 private:
  absl::flat_hash_set<std::string> taken_;
  absl::flat_hash_map<std::string, int> last_suffix_;
};

void SetDefaultOpset(int opset, pb::ModelProto& proto) {
  bool is_imported = false;
  for (pb::OperatorSetIdProto& import : *proto.mutable_opset_import()) {
    if (!IsDefaultDomain(import.domain())) continue;
    import.set_version(opset);
    is_imported = true;
  }
  if (!is_imported) proto.add_opset_import()->set_version(opset);
}

void ImportAddedDomains(const Model& model, pb::ModelProto& proto) {
  for (const auto& [domain, version] : model.other_opsets) {
    if (std::ranges::count(proto.opset_import(), domain, &pb::OperatorSetIdProto::domain) > 0) {
      continue;
    }
    pb::OperatorSetIdProto& import = *proto.add_opset_import();
    import.set_domain(domain);
    import.set_version(version);
  }
}

enum class DeclaredDims : uint8_t { kKeep, kDiscard };

// Writes what is known over what was declared. Of an interface, the dims that inference has not
// proved constant keep their declaration; an inner value's may be stale.
void WriteInfo(const std::string& name, const Facts& facts, const Declaration* declaration,
               DeclaredDims declared_dims, pb::ValueInfoProto& info) {
  if (declaration != nullptr) Restore(declaration->fields, info);
  info.set_name(name);
  if (facts.type == DType::kUndefined) {
    if (!info.has_type() && !facts.container_type.empty()) {
      Restore(facts.container_type, *info.mutable_type());
    }
    return;
  }
  if (info.type().has_sparse_tensor_type()) return;
  pb::TypeProto::Tensor& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(static_cast<int>(facts.type));
  if (declared_dims == DeclaredDims::kDiscard) type.clear_shape();
  if (!facts.shape) return;
  pb::TensorShapeProto& shape = *type.mutable_shape();
  if (shape.dim_size() != std::ssize(*facts.shape)) shape.clear_dim();
  for (int i = 0; i < std::ssize(*facts.shape); ++i) {
    const Dim dim = (*facts.shape)[i];
    auto& written = i < shape.dim_size() ? *shape.mutable_dim(i) : *shape.add_dim();
    const Symbol* symbol = dim.AsSymbol();
    if (dim.is_constant()) {
      written.set_dim_value(dim.constant());
    } else if (written.value_case() == 0 && symbol != nullptr && !symbol->name.empty()) {
      written.set_dim_param(symbol->name);
    }
  }
}

class Exporter {
 public:
  Exporter(const Model& model, pb::GraphProto& main)
      : model_(model), main_(main), names_(model.value_count()) {}

  Weights Run() && {
    for (const Graph::Input& input : model_.graph().inputs) value_names_.Reserve(input.value->name);
    for (const Graph::Output& output : model_.graph().outputs) value_names_.Reserve(output.name);
    ExportGraph(model_.graph(), main_);
    return std::move(weights_);
  }

 private:
  struct Scope {
    pb::GraphProto& proto;
    absl::flat_hash_map<const Value*, std::string> copied_constants = {};
    UniqueNames node_names = {};
  };

  void ExportGraph(const Graph& graph, pb::GraphProto& proto) {
    Restore(graph.other_fields, proto);
    proto.set_name(graph.name);
    Scope scope{proto};
    ExportInputs(graph, proto);
    const std::vector<bool> needs_identity = OutputsNeedingIdentity(model_, graph);
    const std::vector<std::string> output_names = NameOutputs(graph, needs_identity, scope);
    for (const Node* node : SortedNodes(graph)) ExportNode(*node, scope);
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      const Value& value = *graph.results()[i];
      if (needs_identity[i] && defined_outputs_.insert(output_names[i]).second) {
        const std::string source = NameOf(value, scope);
        pb::NodeProto& identity = *proto.add_node();
        identity.set_op_type("Identity");
        identity.add_input(source);
        identity.add_output(output_names[i]);
      }
      if (!graph.outputs[i].is_hidden) {
        WriteInfo(output_names[i], value.facts, graph.outputs[i].declaration.get(),
                  DeclaredDims::kKeep, *proto.add_output());
      }
    }
  }

  void ExportInputs(const Graph& graph, pb::GraphProto& proto) {
    for (const Graph::Input& input : graph.inputs) {
      const Value& value = *input.value;
      std::string& name = names_[value.id];
      name = graph.owner == nullptr ? value.name : value_names_.Claim(value.name, "input");
      WriteInfo(name, value.facts, value.declaration.get(), DeclaredDims::kKeep,
                *proto.add_input());
      if (input.default_value) AddInitializer(name, *input.default_value, {}, proto);
    }
    for (const Graph::OpaqueInitializer& opaque : graph.opaque_initializers) {
      ExportOpaque(opaque, graph, proto);
    }
  }

  void ExportOpaque(const Graph::OpaqueInitializer& opaque, const Graph& graph,
                    pb::GraphProto& proto) {
    const Value& value = *opaque.value;
    std::string& name = names_[value.id];
    if (name.empty()) {  // It is not an input's default.
      if (!opaque.is_sparse && value.uses.empty()) return;
      const bool is_output = graph.owner == nullptr && std::ranges::count(graph.outputs, value.name,
                                                                          &Graph::Output::name) > 0;
      name = is_output ? value.name : value_names_.Claim(value.name, "c");
    }
    if (opaque.is_sparse) {
      pb::SparseTensorProto& written = *proto.add_sparse_initializer();
      Restore(opaque.fields, written);
      written.mutable_values()->set_name(name);
    } else {
      pb::TensorProto& written = *proto.add_initializer();
      Restore(opaque.fields, written);
      written.set_name(name);
    }
  }

  std::vector<std::string> NameOutputs(const Graph& graph, const std::vector<bool>& needs_identity,
                                       Scope& scope) {
    std::vector<std::string> names;
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      const Value& value = *graph.results()[i];
      const bool is_input = !value.is_constant() && value.producer == nullptr;
      if (is_input && !needs_identity[i]) {
        names.push_back(names_[value.id]);
        continue;
      }
      const std::string& name = names.emplace_back(
          graph.owner == nullptr ? graph.outputs[i].name
                                 : value_names_.Claim(graph.outputs[i].name, "output"));
      if (needs_identity[i]) continue;
      if (!graph.outputs[i].is_hidden) output_values_.insert(&value);
      if (value.is_constant() && defined_outputs_.insert(name).second) {
        AddInitializer(name, *value.tensor(), value.tensor_fields, scope.proto);
      }
      if (!value.is_constant() || !IsWorthCopying(*value.tensor())) {
        names_[value.id] = name;
      } else {
        scope.copied_constants.try_emplace(&value, name);
      }
    }
    return names;
  }

  // Writes a constant at its first use.
  const std::string& NameOf(const Value& value, Scope& scope) {
    const bool is_local =
        value.is_constant() && model_.ir_version >= 4 && IsWorthCopying(*value.tensor());
    std::string& name = is_local ? scope.copied_constants[&value] : names_[value.id];
    if (!name.empty()) return name;
    name = value_names_.Claim(value.name, value.is_constant() ? "c" : "v");
    if (value.is_constant()) {
      AddInitializer(name, *value.tensor(), value.tensor_fields, is_local ? scope.proto : main_);
      if (model_.ir_version < 4) {
        WriteInfo(name, value.facts, nullptr, DeclaredDims::kDiscard, *main_.add_input());
      }
    }
    return name;
  }

  void AddInitializer(const std::string& name, const Tensor& tensor, const Passthrough& fields,
                      pb::GraphProto& graph) {
    pb::TensorProto& proto = *graph.add_initializer();
    Restore(fields, proto);
    proto.set_name(name);
    Describe(tensor, proto);
    if (&graph == &main_ && tensor.type() != DType::kString &&
        tensor.byte_size() >= kSmallestWeight) {
      weights_.emplace_back(&proto, tensor);
    } else {
      SetData(tensor, proto);
    }
  }

  void ExportNode(const Node& node, Scope& scope) {
    const std::optional<Spelling> spelling = Spell(node);
    if (!spelling) FailInternally("opset %d cannot spell %s", node.opset, node.Describe());
    pb::NodeProto& proto = *scope.proto.add_node();
    Restore(node.other_fields, proto);
    proto.set_op_type(node.type);
    if (!node.domain.empty()) proto.set_domain(node.domain);
    if (!node.name.empty()) proto.set_name(scope.node_names.Claim(node.name, {}));
    for (const Value* input : spelling->inputs) {
      proto.add_input(input != nullptr ? NameOf(*input, scope) : "");
    }
    for (const Value* output : node.outputs) {
      proto.add_output(output != nullptr ? NameOf(*output, scope) : "");
      if (output == nullptr || output_values_.contains(output)) continue;
      if (output->type() != DType::kUndefined || output->declaration != nullptr) {
        WriteInfo(names_[output->id], output->facts, output->declaration.get(),
                  DeclaredDims::kDiscard, *scope.proto.add_value_info());
      }
    }
    for (const Attribute& attribute : spelling->attributes) {
      ExportAttribute(attribute, *proto.add_attribute());
    }
  }

  void ExportAttribute(const Attribute& attribute, pb::AttributeProto& proto) {
    ExportPlainAttribute(attribute, proto);
    if (const auto* graph = std::get_if<const Graph*>(&attribute.value)) {
      ExportGraph(**graph, *proto.mutable_g());
    } else if (const auto* graphs = std::get_if<std::vector<const Graph*>>(&attribute.value)) {
      for (const Graph* each : *graphs) ExportGraph(*each, *proto.add_graphs());
    }
  }

  const Model& model_;
  pb::GraphProto& main_;
  std::vector<std::string> names_;  // By value id.
  UniqueNames value_names_;
  absl::flat_hash_set<const Value*> output_values_;
  absl::flat_hash_set<std::string> defined_outputs_;  // A graph may list one output twice.
  Weights weights_;
};

}  // namespace

void ExportPlainAttribute(const Attribute& attribute, pb::AttributeProto& proto) {
  using Proto = pb::AttributeProto;
  Restore(attribute.other_fields, proto);
  proto.set_name(attribute.name);
  const auto write = absl::Overload{
      [&](int64_t i) { return proto.set_i(i), Proto::INT; },
      [&](float f) { return proto.set_f(f), Proto::FLOAT; },
      [&](const std::string& s) { return proto.set_s(s), Proto::STRING; },
      [&](const Ints& v) { return proto.mutable_ints()->Add(v.begin(), v.end()), Proto::INTS; },
      [&](const std::vector<float>& v) {
        return proto.mutable_floats()->Add(v.begin(), v.end()), Proto::FLOATS;
      },
      [&](const std::vector<std::string>& v) {
        return proto.mutable_strings()->Add(v.begin(), v.end()), Proto::STRINGS;
      },
      [&](const Tensor& t) { return *proto.mutable_t() = ToProto(t), Proto::TENSOR; },
      [](const Graph*) { return Proto::GRAPH; },
      [](const std::vector<const Graph*>&) { return Proto::GRAPHS; },
      [&](const Attribute::Opaque& opaque) { return Restore(opaque.fields, proto), proto.type(); },
  };
  proto.set_type(std::visit(write, attribute.value));
}

Weights ExportWithoutWeights(const Model& model, pb::ModelProto& proto) {
  Restore(model.other_fields, proto);
  proto.set_ir_version(model.ir_version);
  if (model.opset > 0) SetDefaultOpset(model.opset, proto);
  ImportAddedDomains(model, proto);
  for (const auto& [key, value] : model.added_metadata) {
    auto& entries = *proto.mutable_metadata_props();
    const auto old = std::ranges::find(entries, key, &pb::StringStringEntryProto::key);
    pb::StringStringEntryProto& entry = old != entries.end() ? *old : *entries.Add();
    entry.set_key(key);
    entry.set_value(value);
  }
  Weights weights = Exporter(model, *proto.mutable_graph()).Run();
  if (!model.has_training_info) DropUnusedDefinitions(proto);
  return weights;
}

Weights ExportForMemory(const Model& model, pb::ModelProto& proto,
                        const std::filesystem::path& data_folder) {
  Weights weights = ExportWithoutWeights(model, proto);
  if (data_folder.empty()) return weights;
  Weights remaining;
  for (auto& [initializer, tensor] : weights) {
    const FileRange* range = tensor.file_range();
    if (range == nullptr || std::ranges::count(model.external_files, range->file) == 0) {
      remaining.emplace_back(initializer, std::move(tensor));
      continue;
    }
    const std::string location = range->file->path().lexically_relative(data_folder);
    DataReference{location, range->offset, tensor.byte_size()}.WriteTo(*initializer);
  }
  return remaining;
}

void Export(const Model& model, pb::ModelProto& proto) {
  for (const auto& [initializer, tensor] : ExportWithoutWeights(model, proto)) {
    SetData(tensor, *initializer);
  }
}

}  // namespace onnxfold
