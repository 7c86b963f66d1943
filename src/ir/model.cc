#include "onnxfold/ir/model.h"

#include <utility>

#include "ir/constant_table.h"

namespace onnxfold {

Model::Model() : constants_(std::make_unique<ConstantTable>()) { NewGraph("main"); }
Model::~Model() = default;

const Graph& Model::NewGraph(std::string name) {
  Graph& graph = graphs_.emplace_back();
  graph.id = static_cast<int>(graphs_.size()) - 1;
  graph.name = std::move(name);
  graph.result = &NewNode(graph, Op::kReturn, {}, {}, 0);
  Edit(*graph.result).is_live = true;
  return graph;
}

const Value* Model::NewValue(const Graph& graph, std::string name) {
  Value& value = values_.emplace_back();
  value.id = value_count() - 1;
  value.name = std::move(name);
  value.graph = &graph;
  return &value;
}

const Value* Model::AddInput(const Graph& graph, std::string name, Facts facts) {
  Value& value = Edit(*NewValue(graph, std::move(name)));
  value.index = static_cast<int>(graph.inputs.size());
  value.facts = std::move(facts);
  Edit(graph).inputs.push_back({&value});
  return &value;
}

void Model::AddOutput(const Graph& graph, Graph::Output output, const Value* value) {
  Edit(graph).outputs.push_back(std::move(output));
  SetInput(*graph.result, graph.result->input_count(), value);
}

void Model::KeepOutputs(const Graph& graph, const std::vector<int>& positions) {
  Node& result = Edit(*graph.result);
  for (int i = 0; i < result.input_count(); ++i) RemoveUse(result, i);
  const Values values = std::exchange(result.inputs, {});
  const std::vector<Graph::Output> outputs = std::exchange(Edit(graph).outputs, {});
  for (const int position : positions) AddOutput(graph, outputs[position], values[position]);
}

const Value* Model::Constant(const Tensor& tensor, std::string name, Passthrough fields) {
  Value& value = Edit(*NewValue(graph(), std::move(name)));
  value.graph = nullptr;
  value.facts = Facts::Of(tensor);
  value.tensor_fields = std::move(fields);
  const Value* interned = constants_->Intern(&value);
  if (interned != &value) values_.pop_back();
  return interned;
}

const Node& Model::NewNode(const Graph& graph, Op op, Values inputs, Attributes attributes,
                           int output_count) {
  while (!inputs.empty() && inputs.back() == nullptr) inputs.pop_back();
  Node& node = nodes_.emplace_back();
  node.id = node_count() - 1;
  node.op = op;
  node.type = NameOf(op);
  node.opset = opset;
  node.graph = &graph;
  node.inputs = std::move(inputs);
  node.attributes = std::move(attributes);
  for (const Graph* subgraph : node.Subgraphs()) Edit(*subgraph).owner = &node;
  for (int i = 0; i < output_count; ++i) AddOutput(node);
  return node;
}

const Value* Model::AddOutput(const Node& node) {
  Value& value = Edit(*NewValue(*node.graph, {}));
  value.producer = &node;
  value.index = node.output_count();
  Edit(node).outputs.push_back(&value);
  return &value;
}

void Model::Attach(const Node& node) {
  Node& attached = Edit(node);
  attached.is_live = true;
  for (int i = 0; i < node.input_count(); ++i) AddUse(attached, i);
  Edit(*node.graph).nodes.push_back(&node);
}

std::vector<const Value*> Model::Erase(const Node& node) {
  std::vector<const Value*> released;
  std::vector<const Node*> pending = {&node};
  while (!pending.empty()) {
    Node& erased = Edit(*pending.back());
    pending.pop_back();
    if (!std::exchange(erased.is_live, false)) continue;
    for (int i = 0; i < erased.input_count(); ++i) {
      RemoveUse(erased, i);
      if (erased.inputs[i] != nullptr) released.push_back(erased.inputs[i]);
    }
    for (const Graph* subgraph : erased.Subgraphs()) {
      if (subgraph->owner != &erased) continue;  // The node's replacement has taken it over.
      pending.insert(pending.end(), subgraph->nodes.begin(), subgraph->nodes.end());
      pending.push_back(subgraph->result);
    }
  }
  return released;
}

void Model::MoveNodes(const Graph& from, const Graph& to) {
  for (const Node* node : std::exchange(Edit(from).nodes, {})) {
    Edit(*node).graph = &to;
    for (const Value* output : node->outputs) {
      if (output != nullptr) Edit(*output).graph = &to;
    }
    Edit(to).nodes.push_back(node);
  }
  for (Graph::OpaqueInitializer& sparse : std::exchange(Edit(from).opaque_initializers, {})) {
    Edit(*sparse.value).graph = &to;
    Edit(to).opaque_initializers.push_back(std::move(sparse));
  }
}

void Model::SetInput(const Node& node, int index, const Value* value) {
  Node& edited = Edit(node);
  if (index >= node.input_count()) edited.inputs.resize(index + 1);
  if (node.is_live) RemoveUse(edited, index);
  edited.inputs[index] = value;
  if (node.is_live) AddUse(edited, index);
}

void Model::ReplaceAllUses(const Value& old_value, const Value* new_value) {
  if (&old_value == new_value) return;
  for (const Use use : std::vector(old_value.uses)) SetInput(*use.node, use.index, new_value);
}

void Model::AddUse(Node& node, int index) {
  node.use_slots.resize(node.inputs.size());
  if (node.inputs[index] == nullptr) return;
  Value& value = Edit(*node.inputs[index]);
  if (value.is_constant() && value.uses.empty()) constant_bytes_ += value.tensor()->byte_size();
  node.use_slots[index] = static_cast<int>(value.uses.size());
  value.uses.push_back({&node, index});
}

void Model::RemoveUse(Node& node, int index) {
  if (node.inputs[index] == nullptr) return;
  Value& value = Edit(*node.inputs[index]);
  const int slot = node.use_slots[index];
  const Use last = value.uses.back();
  value.uses[slot] = last;
  Edit(*last.node).use_slots[last.index] = slot;
  value.uses.pop_back();
  if (value.is_constant() && value.uses.empty()) constant_bytes_ -= value.tensor()->byte_size();
}

}  // namespace onnxfold
