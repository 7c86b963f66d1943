#include "io/functions.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_format.h"
#include "io/calls.h"
#include "io/export.h"
#include "io/schema_lookup.h"
#include "io/validate.h"
#include "onnx/checker.h"
#include "onnx/inliner/inliner.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

// libonnx's inliner ignores the defaults of attributes. So calls get them first, and only functions
// that no other one calls are inlined: whether an inner call has an attribute is not yet known.
void InlineOutermostFunctions(pb::ModelProto& model) {
  const Calls calls(model);
  ForEachNode(*model.mutable_graph()->mutable_node(), [&](pb::NodeProto& call) {
    const pb::FunctionProto* callee = calls.Callee(call);
    if (callee == nullptr) return;
    for (const pb::AttributeProto& fallback : callee->attribute_proto()) {
      if (std::ranges::count(call.attribute(), fallback.name(), &pb::AttributeProto::name) == 0) {
        *call.add_attribute() = fallback;
      }
    }
  });
  std::set<pb::inliner::FunctionId> inner;
  for (pb::FunctionProto& function : *model.mutable_functions()) {
    ForEachNode(*function.mutable_node(), [&](const pb::NodeProto& call) {
      // libonnx selects by name, so overloads that call each other go together.
      if (call.op_type() != function.name()) inner.emplace(call.domain(), call.op_type());
    });
  }
  pb::inliner::FunctionIdVector excluded(inner.begin(), inner.end());
  pb::inliner::InlineSelectedLocalFunctions(
      model, *pb::inliner::FunctionIdSet::Create(std::move(excluded), /*invert=*/true));
}

std::string DomainOf(const auto& proto) {
  return IsDefaultDomain(proto.domain()) ? "" : proto.domain();
}

bool MeansTheSameAt(int version, const pb::OperatorSetIdProto& import,
                    pb::FunctionProto& function) {
  bool is_same = true;
  ForEachNode(*function.mutable_node(), [&](const pb::NodeProto& node) {
    const auto schema_at = [&](int64_t at) {
      return SchemaAt(static_cast<int>(at), DomainOf(node), node.op_type());
    };
    is_same &=
        DomainOf(node) != DomainOf(import) || schema_at(version) == schema_at(import.version());
  });
  return is_same;
}

// Once inlined, a body is read at the model's versions. Returns whether that is right for all.
bool ShareImports(pb::ModelProto& model) {
  std::map<std::string, int> versions;
  for (const auto& import : model.opset_import()) versions[DomainOf(import)] = import.version();
  for (pb::FunctionProto& function : *model.mutable_functions()) {
    for (pb::OperatorSetIdProto& import : *function.mutable_opset_import()) {
      const auto [entry, is_new] = versions.try_emplace(DomainOf(import), import.version());
      if (is_new) *model.add_opset_import() = import;
      if (entry->second == import.version()) continue;
      if (!MeansTheSameAt(entry->second, import, function)) return false;
      import.set_version(entry->second);
    }
  }
  return true;
}

bool IsValidAt(int opset, const pb::NodeProto& node) {
  try {
    const pb::OpSchema* schema = SchemaAt(opset, "", node.op_type());
    if (schema != nullptr) schema->Verify(node);
    return true;
  } catch (const pb::checker::ValidationError&) {
    return false;
  }
}

pb::ModelProto StoredFields(const Model& model) {
  pb::ModelProto proto;
  if (!proto.ParseFromString(model.other_fields)) FailInternally("stored fields do not parse");
  return proto;
}

template <typename T>
void EraseIf(google::protobuf::RepeatedPtrField<T>& field, auto should_go) {
  field.erase(std::remove_if(field.begin(), field.end(), should_go), field.end());
}

}  // namespace

void InlineFunctions(pb::ModelProto& model) {
  if (model.functions_size() == 0 || !ShareImports(model)) return;
  try {
    int functions = 0;
    do {
      functions = model.functions_size();
      RefuseLargeExpansion(model);  // In each round, since a graph that is passed may have calls.
      InlineOutermostFunctions(model);
      ValidateNesting(model);
    } while (model.functions_size() < functions);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    Fail("its local functions cannot be inlined: %s", error.what());
  }
}

void DropUnusedDefinitions(pb::ModelProto& model) {
  if (model.functions_size() == 0 && model.opset_import_size() <= 1) return;
  const Calls calls(model);
  std::set<std::string> domains = {""};
  std::set<FunctionKey> called;
  std::vector<Nodes*> pending = {model.mutable_graph()->mutable_node()};
  while (!pending.empty()) {
    Nodes& nodes = *pending.back();
    pending.pop_back();
    ForEachNode(nodes, [&](const pb::NodeProto& node) {
      domains.insert(DomainOf(node));
      pb::FunctionProto* callee = calls.Callee(node);
      if (callee == nullptr || !called.insert(KeyOf(*callee)).second) return;
      pending.push_back(callee->mutable_node());
      for (pb::AttributeProto& fallback : *callee->mutable_attribute_proto()) {
        if (fallback.has_g()) pending.push_back(fallback.mutable_g()->mutable_node());
      }
    });
  }
  EraseIf(*model.mutable_functions(), [&](const auto& f) { return !called.contains(KeyOf(f)); });
  if (std::ranges::none_of(model.opset_import(), [&](const auto& import) {
        return domains.contains(DomainOf(import));
      })) {
    return;  // A model has to import something.
  }
  EraseIf(*model.mutable_opset_import(),
          [&](const auto& import) { return !domains.contains(DomainOf(import)); });
}

std::set<std::string> DomainsDefining(const Model& model, std::string_view name) {
  const pb::ModelProto proto = StoredFields(model);
  std::set<std::string> domains;
  for (const pb::FunctionProto& function : proto.functions()) {
    if (function.name() == name) domains.insert(DomainOf(function));
  }
  return domains;
}

void AddFunction(Model& model, const std::string& domain, const std::string& name,
                 const Attributes& attributes, Model& body) {
  constexpr int64_t kFirstWithFunctions = 8;
  body.ir_version = model.ir_version = std::max(model.ir_version, kFirstWithFunctions);
  pb::ModelProto exported;
  Export(body, exported);
  const pb::GraphProto& graph = exported.graph();

  pb::ModelProto addition;
  pb::OperatorSetIdProto& import = *addition.add_opset_import();
  import.set_domain(domain);
  import.set_version(model.other_opsets[domain] = 1);
  pb::FunctionProto& function = *addition.add_functions();
  function.set_domain(domain);
  function.set_name(name);
  *function.mutable_opset_import() = exported.opset_import();
  for (const Attribute& attribute : attributes) function.add_attribute(attribute.name);
  for (const pb::ValueInfoProto& input : graph.input()) function.add_input(input.name());
  for (const pb::ValueInfoProto& output : graph.output()) function.add_output(output.name());
  for (const pb::TensorProto& initializer : graph.initializer()) {
    pb::NodeProto& constant = *function.add_node();
    constant.set_op_type("Constant");
    constant.add_output(initializer.name());
    pb::AttributeProto& value = *constant.add_attribute();
    value.set_name("value");
    value.set_type(pb::AttributeProto::TENSOR);
    *value.mutable_t() = initializer;
  }
  function.mutable_node()->MergeFrom(graph.node());
  model.other_fields += addition.SerializeAsString();  // Messages that follow each other merge.
}

std::vector<std::string> RaiseKeptFunctions(
    Model& model, int opset, absl::FunctionRef<bool(std::string_view, int)> changes_meaning) {
  pb::ModelProto proto = StoredFields(model);
  std::vector<std::string> obstacles;
  for (pb::FunctionProto& function : *proto.mutable_functions()) {
    for (pb::OperatorSetIdProto& import : *function.mutable_opset_import()) {
      if (!IsDefaultDomain(import.domain())) continue;
      ForEachNode(*function.mutable_node(), [&](const pb::NodeProto& node) {
        if (IsDefaultDomain(node.domain()) &&
            (changes_meaning(node.op_type(), import.version()) || !IsValidAt(opset, node))) {
          obstacles.push_back(absl::StrFormat(
              "%s in the function \"%s\": only a function that is inlined can be converted",
              node.op_type(), function.name()));
        }
      });
      import.set_version(opset);
    }
  }
  model.other_fields = proto.SerializeAsString();
  return obstacles;
}

}  // namespace onnxfold
