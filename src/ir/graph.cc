#include "onnxfold/ir/graph.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace onnxfold {

int NormalizeAxis(int64_t axis, int rank) {
  Require(axis >= -rank && axis < rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

const Node* Value::ProducedBy(Op op) const {
  return producer != nullptr && producer->op == op ? producer : nullptr;
}

const Shape& Value::shape() const {
  if (!facts.shape) throw Undecidable();
  return *facts.shape;
}

int Value::Axis(int64_t axis) const { return NormalizeAxis(axis, rank()); }

std::optional<Ints> Value::static_shape() const {
  return facts.shape ? ConstantDims(*facts.shape) : std::nullopt;
}

std::optional<Ints> Value::ints() const {
  if (!facts.tensor || (!IsInteger(type()) && type() != DType::kBool)) return std::nullopt;
  return facts.tensor->ToInts();
}

Attributes With(Attributes attributes, Attribute attribute) {
  attributes = Without(std::move(attributes), attribute.name);
  attributes.push_back(std::move(attribute));
  return attributes;
}

Attributes Without(Attributes attributes, std::string_view name) {
  std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.name == name; });
  return attributes;
}

int64_t Node::Int(std::string_view attribute, int64_t fallback) const {
  const auto* found = Find<int64_t>(attribute);
  return found != nullptr ? *found : fallback;
}

bool Node::Flag(std::string_view attribute, bool fallback) const {
  return Int(attribute, fallback ? 1 : 0) != 0;
}

float Node::Float(std::string_view attribute, float fallback) const {
  const auto* found = Find<float>(attribute);
  return found != nullptr ? *found : fallback;
}

std::string_view Node::String(std::string_view attribute, std::string_view fallback) const {
  const auto* found = Find<std::string>(attribute);
  return found != nullptr ? *found : fallback;
}

Ints Node::IntList(std::string_view attribute, Ints fallback) const {
  if (const auto* found = Find<Ints>(attribute)) return *found;
  return fallback;
}

const Graph& Node::Body(std::string_view attribute) const {
  const auto* found = Find<const Graph*>(attribute);
  if (found == nullptr) throw Undecidable();
  return **found;
}

std::vector<const Graph*> Node::Subgraphs() const {
  std::vector<const Graph*> graphs;
  for (const Attribute& attribute : attributes) {
    if (const auto* one = std::get_if<const Graph*>(&attribute.value)) graphs.push_back(*one);
    if (const auto* many = std::get_if<std::vector<const Graph*>>(&attribute.value)) {
      graphs.insert(graphs.end(), many->begin(), many->end());
    }
  }
  return graphs;
}

std::string Node::Describe() const {
  if (op == Op::kReturn) return "the graph's outputs";
  if (!name.empty()) return absl::StrCat(type, " \"", absl::Utf8SafeCEscape(name), "\"");
  for (const Value* value : outputs) {
    if (value != nullptr && !value->name.empty()) {
      return absl::StrCat("the ", type, " that gives \"", absl::Utf8SafeCEscape(value->name), "\"");
    }
  }
  return absl::StrCat("an unnamed ", type);
}

bool Graph::Sees(const Value& value) const {
  for (const Graph* scope = this; scope != nullptr; scope = scope->parent()) {
    if (scope == value.graph) return true;
  }
  return value.is_constant();
}

}  // namespace onnxfold
