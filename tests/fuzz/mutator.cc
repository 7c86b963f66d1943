#include "tests/fuzz/mutator.h"

#include <algorithm>
#include <array>
#include <vector>

#include "onnx/defs/schema.h"
#include "tests/fuzz/random_protos.h"

namespace onnxfold::fuzz {
namespace {

const std::vector<std::string>& OperatorTypes() {
  static const std::vector<std::string> kTypes = [] {
    std::vector<std::string> types;
    for (const pb::OpSchema& schema : pb::OpSchemaRegistry::get_all_schemas()) {
      if (schema.domain().empty()) types.push_back(schema.Name());
    }
    std::ranges::sort(types);
    return types;
  }();
  return kTypes;
}

// Those that most rules look for, and those that start a data-dependent extent.
constexpr auto kFavourites = std::to_array<const char*>(
    {"Add",     "Mul",    "Div",      "Cast",   "Reshape", "Transpose", "Slice",
     "Gather",  "Concat", "Squeeze",  "Expand", "Shape",   "Unsqueeze", "ConstantOfShape",
     "Where",   "Range",  "GatherND", "TopK",   "Split",   "NonZero",   "Compress",
     "Greater", "Unique", "Tile",     "Pad",    "MatMul",  "ReduceSum", "ScatterND"});

// Chooses a node of any graph, and changes it or what is near it.
class Mutator {
 public:
  Mutator(pb::ModelProto& model, RandomProtos& random)
      : model_(model), random_(random), graph_(model.mutable_graph()) {
    while (true) {
      if (graph_->node_size() == 0) graph_->add_node()->set_op_type("Identity");
      index_ = random_.Below(graph_->node_size());
      CollectVisibleNames();
      if (node().attribute_size() == 0) return;
      pb::AttributeProto& attribute = random_.Among(*node().mutable_attribute());
      if (!attribute.has_g() || random_.OneIn(3)) return;
      graph_ = attribute.mutable_g();
    }
  }

  void Run() {
    constexpr std::array kChanges = {
        &Mutator::ChangeOperand,  &Mutator::ChangeOperand,   &Mutator::ChangeAttribute,
        &Mutator::ChangeConstant, &Mutator::ChangeAttribute, &Mutator::ChangeConstant,
        &Mutator::ChangeInput,    &Mutator::ChangeInput,     &Mutator::FreezeInput,
        &Mutator::ChangeOperator, &Mutator::InsertNode,      &Mutator::InsertNode,
        &Mutator::Bypass,         &Mutator::Expose,          &Mutator::ChangeOutputs,
        &Mutator::ChangeOpset,    &Mutator::ChangeOptions,   &Mutator::Damage};
    (this->*random_.Among(kChanges))();
  }

 private:
  pb::NodeProto& node() { return *graph_->mutable_node(index_); }

  void CollectVisibleNames() {
    for (const auto& input : graph_->input()) visible_.push_back(input.name());
    for (const auto& initializer : graph_->initializer()) visible_.push_back(initializer.name());
    for (int i = 0; i < index_; ++i) {
      for (const std::string& output : graph_->node(i).output()) visible_.push_back(output);
    }
  }

  const pb::OpSchema* SchemaOf(const std::string& type) const {
    const auto& imports = model_.opset_import();
    const auto import = std::ranges::find(imports, "", &pb::OperatorSetIdProto::domain);
    if (import == imports.end()) return nullptr;
    return pb::OpSchemaRegistry::Schema(type, static_cast<int>(import->version()));
  }

  std::string Operand() {
    if (!visible_.empty() && random_.OneIn(2)) return random_.Among(visible_);
    pb::TensorProto& constant = *graph_->add_initializer() = random_.Tensor();
    constant.set_name(random_.Name());
    return constant.name();
  }

  void ChangeOperand() {
    if (node().input_size() == 0 || random_.OneIn(8)) node().add_input();
    random_.Among(*node().mutable_input()) = random_.OneIn(12) ? "" : Operand();
  }

  void ChangeAttribute() {
    const pb::OpSchema* schema = SchemaOf(node().op_type());
    if (schema == nullptr || schema->attributes().empty()) return;
    const auto& [name, definition] = random_.Among(schema->attributes());
    auto& attributes = *node().mutable_attribute();
    const auto old = std::ranges::find(attributes, name, &pb::AttributeProto::name);
    if (old == attributes.end()) {
      *attributes.Add() = random_.Attribute(name, definition.type);
    } else if (old->ints_size() > 0 && !random_.OneIn(3)) {
      random_.Among(*old->mutable_ints()) = random_.Integer();
    } else if (old->has_t() && !random_.OneIn(3)) {
      random_.ChangeElement(*old->mutable_t());
    } else if (!old->has_g()) {
      *old = random_.Attribute(name, definition.type);
    }
  }

  void ChangeConstant() {
    std::vector<pb::TensorProto*> tensors;
    ForEachTensor(model_, [&](pb::TensorProto& tensor) { tensors.push_back(&tensor); });
    if (!tensors.empty()) random_.ChangeElement(*random_.Among(tensors));
  }

  void ChangeInput() {
    if (graph_->input_size() == 0) return;
    random_.ChangeType(*random_.Among(*graph_->mutable_input()).mutable_type());
  }

  void FreezeInput() {
    pb::GraphProto& graph = *model_.mutable_graph();
    if (graph.input_size() == 0) return;
    const auto input = graph.input().begin() + random_.Below(graph.input_size());
    const pb::TypeProto::Tensor& type = input->type().tensor_type();
    std::vector<int64_t> dims;
    for (const auto& dim : type.shape().dim()) dims.push_back(dim.dim_value());
    (*graph.add_initializer() = random_.Tensor(type.elem_type(), dims)).set_name(input->name());
    graph.mutable_input()->erase(input);
  }

  void ChangeOperator() {
    const std::string type =
        random_.OneIn(2) ? random_.Among(kFavourites) : random_.Among(OperatorTypes());
    const pb::OpSchema* schema = SchemaOf(type);
    if (schema == nullptr) return;
    node().set_op_type(type);
    node().clear_attribute();
    for (const auto& [name, definition] : schema->attributes()) {
      if (definition.required || random_.OneIn(4)) {
        *node().add_attribute() = random_.Attribute(name, definition.type);
      }
    }
    while (node().input_size() > schema->max_input()) node().mutable_input()->RemoveLast();
    while (node().input_size() < schema->min_input()) node().add_input(Operand());
    while (node().output_size() < schema->min_output()) node().add_output(random_.Name());
  }

  void InsertNode() {
    if (node().input_size() == 0) return;
    pb::NodeProto added;
    added.set_op_type("Identity");
    added.add_output(random_.Name());
    added.add_input(std::exchange(random_.Among(*node().mutable_input()), added.output(0)));
    auto& nodes = *graph_->mutable_node();
    nodes.Add(std::move(added));
    std::rotate(nodes.pointer_begin() + index_, nodes.pointer_end() - 1, nodes.pointer_end());
    ChangeOperator();
  }

  void Bypass() {
    if (node().input_size() == 0 || node().output_size() != 1) return;
    node().set_op_type("Identity");
    node().clear_attribute();
    node().mutable_input()->DeleteSubrange(1, node().input_size() - 1);
  }

  void Expose() {
    if (node().output_size() == 0) return;
    auto& outputs = *graph_->mutable_output();
    pb::ValueInfoProto& output =
        outputs.empty() || random_.OneIn(2) ? *outputs.Add() : random_.Among(outputs);
    output.set_name(random_.Among(node().output()));
  }

  void ChangeOutputs() {
    if (node().output_size() > 0 && random_.OneIn(3)) {
      random_.Among(*node().mutable_output()).clear();
    } else {
      node().add_output(random_.Name());
      Expose();
    }
  }

  void ChangeOpset() {
    if (model_.opset_import_size() == 0) model_.add_opset_import();
    model_.mutable_opset_import(0)->set_version(6 + random_.Below(21));
  }

  void ChangeOptions() { model_.set_model_version(random_.Below(1 << 30)); }

  void Damage() {
    const std::array<google::protobuf::Message*, 3> parts = {&model_, graph_, &node()};
    random_.Damage(*random_.Among(parts));
  }

  pb::ModelProto& model_;
  RandomProtos& random_;
  pb::GraphProto* graph_;
  int index_ = 0;
  std::vector<std::string> visible_;
};

void AddToNames(pb::GraphProto& graph, const std::string& suffix) {
  const auto rename = [&](std::string& name) { name += name.empty() ? "" : suffix; };
  for (auto& input : *graph.mutable_input()) rename(*input.mutable_name());
  for (auto& output : *graph.mutable_output()) rename(*output.mutable_name());
  for (auto& initializer : *graph.mutable_initializer()) rename(*initializer.mutable_name());
  graph.clear_value_info();
  for (pb::NodeProto& node : *graph.mutable_node()) {
    std::ranges::for_each(*node.mutable_input(), rename);
    std::ranges::for_each(*node.mutable_output(), rename);
    for (pb::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) AddToNames(*attribute.mutable_g(), suffix);
    }
  }
}

}  // namespace

void Mutate(pb::ModelProto& model, unsigned seed) {
  RandomProtos random(seed);
  Mutator(model, random).Run();
}

void Append(pb::ModelProto& model, const pb::ModelProto& other, unsigned seed) {
  RandomProtos random(seed);
  pb::GraphProto& graph = *model.mutable_graph();
  pb::GraphProto tail = other.graph();
  AddToNames(tail, std::to_string(random.Below(100)));
  if (tail.input_size() > 0 && graph.output_size() > 0) {
    pb::NodeProto& link = *graph.add_node();
    link.set_op_type("Identity");
    link.add_input(random.Among(graph.output()).name());
    link.add_output(tail.input(0).name());
    tail.mutable_input()->DeleteSubrange(0, 1);
    graph.clear_output();
  }
  graph.MergeFrom(tail);
}

}  // namespace onnxfold::fuzz
