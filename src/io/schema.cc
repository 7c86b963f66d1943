#include "io/schema.h"

#include <algorithm>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "io/export.h"
#include "io/import.h"
#include "io/schema_lookup.h"
#include "io/spelling.h"
#include "io/tensor_proto.h"

namespace onnxfold {
namespace {

const pb::OpSchema* FindSchema(const std::string& domain, const std::string& type, int version) {
  const pb::OpSchema* schema = SchemaAt(version, domain, type);
  return schema != nullptr && !schema->deprecated() ? schema : nullptr;
}

// Each operand must have a type that its parameter allows, and the same as others of that name.
bool TypesFit(const Values& operands, const std::vector<pb::OpSchema::FormalParameter>& parameters,
              std::map<std::string_view, DType>& bound) {
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] == nullptr || operands[i]->type() == DType::kUndefined) continue;
    const pb::OpSchema::FormalParameter& parameter = parameters[std::min(i, parameters.size() - 1)];
    const DType type = operands[i]->type();
    const std::string name = absl::StrCat("tensor(", NameOf(type), ")");
    if (std::ranges::none_of(parameter.GetTypes(),
                             [&](auto allowed) { return *allowed == name; }) ||
        (parameter.GetIsHomogeneous() &&
         bound.try_emplace(parameter.GetTypeStr(), type).first->second != type)) {
      return false;
    }
  }
  return true;
}

bool Defines(int opset, Node node) {
  node.opset = opset;
  const pb::OpSchema* schema = FindSchema("", node.type, opset);
  const std::optional<Spelling> spelling = Spell(node);
  if (schema == nullptr || !spelling || std::ssize(spelling->inputs) > schema->max_input() ||
      std::ssize(spelling->inputs) < schema->min_input() ||
      node.output_count() > schema->max_output()) {
    return false;
  }
  std::map<std::string_view, DType> bound;
  return TypesFit(spelling->inputs, schema->inputs(), bound) &&
         TypesFit(node.outputs, schema->outputs(), bound) &&
         std::ranges::all_of(spelling->attributes, [&](const Attribute& attribute) {
           return schema->attributes().contains(attribute.name);
         });
}

// ONNX keeps shapes inside container types. Ours would go stale as a loop appends to a sequence.
void ForgetShapes(pb::TypeProto& type) {
  if (type.has_tensor_type()) type.mutable_tensor_type()->clear_shape();
  if (type.has_sequence_type()) ForgetShapes(*type.mutable_sequence_type()->mutable_elem_type());
  if (type.has_optional_type()) ForgetShapes(*type.mutable_optional_type()->mutable_elem_type());
  if (type.has_map_type()) ForgetShapes(*type.mutable_map_type()->mutable_value_type());
}

// Shows ONNX one node. A symbolic dim travels through as a name: its position in `symbols_`.
class NodeContext : public pb::InferenceContext {
 public:
  NodeContext(const Node& node, const Spelling& spelling, Inferring what)
      : inputs_(spelling.inputs.size()), data_(inputs_.size()), outputs_(node.outputs.size()) {
    for (const Attribute& attribute : spelling.attributes) {
      ExportPlainAttribute(attribute, attributes_[attribute.name]);
    }
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (spelling.inputs[i] != nullptr) Show(spelling.inputs[i]->facts, i, what);
    }
  }

  std::vector<InferredType> Results(Inferring what) {
    std::vector<InferredType> results;
    for (pb::TypeProto& output : outputs_) {
      if (what == Inferring::kTypesOnly || !output.has_tensor_type()) ForgetShapes(output);
      Declaration declared = ToDeclaration(output);
      InferredType& result =
          results.emplace_back(declared.type, std::nullopt, std::move(declared.container_type));
      if (!declared.dims) continue;
      auto& dims = result.dims.emplace();
      for (const Declaration::Extent& extent : *declared.dims) dims.push_back(ToDim(extent));
    }
    return results;
  }

  const pb::AttributeProto* getAttribute(const std::string& name) const override {
    const auto found = attributes_.find(name);
    return found != attributes_.end() ? &found->second : nullptr;
  }
  size_t getNumInputs() const override { return inputs_.size(); }
  size_t getNumOutputs() const override { return outputs_.size(); }
  const pb::TypeProto* getInputType(size_t i) const override { return OrNull(inputs_.at(i)); }
  const pb::TensorProto* getInputData(size_t i) const override { return OrNull(data_.at(i)); }
  pb::TypeProto* getOutputType(size_t i) override { return &outputs_.at(i); }
  pb::GraphInferencer* getGraphAttributeInferencer(const std::string&) override { return nullptr; }
  const pb::SparseTensorProto* getInputSparseData(size_t) const override { return nullptr; }
  const pb::TensorShapeProto* getSymbolicInput(size_t) const override { return nullptr; }

 private:
  template <typename T>
  static const T* OrNull(const std::optional<T>& slot) {
    return slot ? &*slot : nullptr;
  }

  void Show(const Facts& facts, size_t i, Inferring what) {
    pb::TypeProto& type = inputs_[i].emplace();
    if (!facts.container_type.empty()) {
      Require(type.ParseFromString(facts.container_type));
      ForgetShapes(type);
      return;
    }
    Require(facts.type != DType::kUndefined);
    type.mutable_tensor_type()->set_elem_type(static_cast<int>(facts.type));
    if (what == Inferring::kTypesOnly || !facts.shape) return;
    pb::TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
    for (const Dim dim : *facts.shape) {
      if (dim.is_constant()) {
        shape.add_dim()->set_dim_value(dim.constant());
      } else {
        if (std::ranges::count(symbols_, dim) == 0) symbols_.push_back(dim);
        shape.add_dim()->set_dim_param(
            absl::StrCat(std::ranges::find(symbols_, dim) - symbols_.begin()));
      }
    }
    constexpr int64_t kLongestShapeOperand = 64;
    if (facts.tensor && facts.tensor->size() <= kLongestShapeOperand) {
      data_[i] = ToProto(*facts.tensor);
    }
  }

  std::optional<Dim> ToDim(const Declaration::Extent& extent) const {
    if (const auto* size = std::get_if<int64_t>(&extent)) return *size;
    size_t index = 0;
    const auto* name = std::get_if<std::string>(&extent);
    if (name && absl::SimpleAtoi(*name, &index) && index < symbols_.size()) return symbols_[index];
    return std::nullopt;
  }

  std::map<std::string, pb::AttributeProto> attributes_;
  std::vector<std::optional<pb::TypeProto>> inputs_;
  std::vector<std::optional<pb::TensorProto>> data_;
  std::vector<pb::TypeProto> outputs_;
  std::vector<Dim> symbols_;
};

}  // namespace

const pb::OpSchema* FindSchema(const Model& model, const std::string& domain,
                               const std::string& type) {
  if (domain.empty()) return FindSchema(domain, type, model.opset);
  const auto version = model.other_opsets.find(domain);
  return version != model.other_opsets.end() ? FindSchema(domain, type, version->second) : nullptr;
}

int NewestOpset() {
  // Read once, also because ThreadSanitizer cannot see how a prebuilt libonnx guards its table.
  static const int kNewest =
      pb::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second;
  return kNewest;
}

std::optional<int> OpsetNeededFor(const Node& node) {
  for (int opset = node.opset; opset <= NewestOpset(); ++opset) {
    if (Defines(opset, node)) return opset;
  }
  return std::nullopt;
}

bool IsDefault(const Model& model, const Node& node, const Attribute& attribute) {
  const pb::OpSchema* schema = FindSchema(model, node.domain, node.type);
  if (schema == nullptr || !schema->attributes().contains(attribute.name)) return false;
  pb::AttributeProto given;
  ExportPlainAttribute({attribute.name, attribute.value}, given);
  return given.SerializeAsString() ==
         schema->attributes().at(attribute.name).default_value.SerializeAsString();
}

std::vector<InferredType> InferWithOnnx(const Model& model, const Node& node, Inferring what) {
  const pb::OpSchema* schema = FindSchema(model, node.domain, node.type);
  const std::optional<Spelling> spelling = Spell(node);
  if (schema == nullptr || !schema->has_type_and_shape_inference_function() || !spelling) return {};
  try {
    NodeContext context(node, *spelling, what);
    schema->GetTypeAndShapeInferenceFunction()(context);
    return context.Results(what);
  } catch (const std::exception&) {  // libonnx reports with several types of exception.
    return {};
  }
}

}  // namespace onnxfold
