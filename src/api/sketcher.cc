#include "api/sketcher.h"

#include "api/captions.h"

namespace onnxfold {
namespace {

constexpr size_t kMostNodes = 14;
constexpr size_t kMostOperands = 5;  // Of one node, constants aside.
constexpr size_t kLongestText = 120;

std::string NameOf(const Value& value) { return value.name.empty() ? "(unnamed)" : value.name; }

}  // namespace

std::string Clipped(std::string text) {
  if (text.size() <= kLongestText) return text;
  size_t size = kLongestText;
  while (size > 0 && (text[size] & 0xC0) == 0x80) --size;  // Not within a character.
  return text.substr(0, size) + "...";
}

void Sketcher::AddNode(const Node& node) { AddNode(node, lookup_(node).value()); }

int Sketcher::AddNode(const Node& node, const Look& look) {
  if (const auto found = nodes_.find(&node); found != nodes_.end()) return found->second;
  if (nodes_.size() == kMostNodes) return AddOmission();
  nodes_.try_emplace(&node);  // It counts before its inputs do.
  std::vector<int> inputs;
  for (const Value* input : look.inputs) {
    if (input == nullptr || input->is_constant()) continue;
    inputs.push_back(inputs.size() < kMostOperands ? AddValue(*input) : AddOmission());
    if (inputs.size() > kMostOperands) break;
  }
  return nodes_[&node] =
             Add(look.is_changed ? "changed" : "kept", node.type, look.caption, std::move(inputs));
}

void Sketcher::AddResult(const Value& value, const Value& place) {
  const int source = AddValue(value);
  Add("value", NameOf(place), CaptionOf(place), {source});
}

int Sketcher::AddValue(const Value& value) {
  if (const auto found = values_.find(&value); found != values_.end()) return found->second;
  int box = 0;
  if (value.is_constant()) {
    box = Add("constant", "constant", CaptionOf(value));
  } else if (const auto look =
                 value.producer != nullptr ? lookup_(*value.producer) : std::nullopt) {
    box = AddNode(*value.producer, *look);
  } else {
    box = Add("value", NameOf(value), CaptionOf(value));
    sources_.push_back(&value);
  }
  return values_[&value] = box;
}

int Sketcher::AddOmission() {
  if (!omission_) omission_ = Add("omitted", "...", "more nodes");
  return *omission_;
}

int Sketcher::Add(std::string kind, std::string title, std::string caption,
                  std::vector<int> inputs) {
  sketch_.push_back(
      {std::move(kind), Clipped(std::move(title)), Clipped(std::move(caption)), std::move(inputs)});
  return static_cast<int>(sketch_.size()) - 1;
}

}  // namespace onnxfold
