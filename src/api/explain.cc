#include "api/explain.h"

#include <algorithm>
#include <deque>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/ops/op_info.h"

namespace onnxfold {
namespace {

bool Gives(const Node& node, std::string_view name) {
  return std::ranges::any_of(node.outputs, [&](const Value* output) {
    return output != nullptr && !name.empty() && output->name == name;
  });
}

std::string FirstFew(const std::vector<std::string>& items) {
  constexpr size_t kFew = 4;
  std::string text = absl::StrJoin(std::span(items).first(std::min(kFew, items.size())), ", ");
  return items.size() > kFew ? absl::StrCat(text, " and ", items.size() - kFew, " more") : text;
}

[[noreturn]] void FailToFind(const std::vector<const Node*>& nodes, const std::string& name) {
  std::vector<std::string> near;
  for (const Node* node : nodes) {
    if (absl::StrContainsIgnoreCase(node->Describe(), name)) near.push_back(node->Describe());
  }
  Fail("--explain: no node is named \"%s\", or gives a value of that name%s", name,
       near.empty() ? "" : "; there is " + FirstFew(near));
}

// The nearest thing in front of `node` that is not known before a run. Empty if there is none.
std::string WhatVaries(const Node& node) {
  std::string overridable;
  absl::flat_hash_set<const Value*> seen;
  for (std::deque pending = {&node}; !pending.empty(); pending.pop_front()) {
    const Node& next = *pending.front();
    if (next.op != Op::kOther && next.Subgraphs().empty() && MayBeRandom(next)) {
      return next.Describe() + ", which is random";
    }
    std::vector<const Value*> operands = Captures(next);
    operands.insert(operands.begin(), next.inputs.begin(), next.inputs.end());
    for (const Value* value : operands) {
      if (value == nullptr || value->is_constant() || !seen.insert(value).second) continue;
      const auto& inputs = value->graph->inputs;
      const auto input = std::ranges::find(inputs, value, &Graph::Input::value);
      if (value->producer != nullptr) {
        pending.push_back(value->producer);
      } else if (input != inputs.end() && input->default_value) {
        overridable = absl::StrCat("\"", value->name,
                                   "\", whose default a caller may override (see "
                                   "--fold-initializers)");
      } else {
        return absl::StrCat("the input \"", value->name, "\"");
      }
    }
  }
  return overridable;
}

std::vector<const Node*> UsersOf(const Node& node) {
  std::vector<const Node*> users;
  for (const Value* output : node.outputs) {
    for (const Use& use : output != nullptr ? output->uses : std::vector<Use>()) {
      if (std::ranges::count(users, use.node) == 0) users.push_back(use.node);
    }
  }
  std::ranges::sort(users, {}, &Node::id);
  return users;
}

}  // namespace

NodeStory::NodeStory(const Model& model, const std::string& name) : model_(&model) {
  const std::vector<const Node*> nodes = SortedNodesWithSubgraphs(model.graph());
  auto found = std::ranges::find(nodes, name, &Node::name);
  if (found == nodes.end()) {
    found = std::ranges::find_if(nodes, [&](const Node* node) { return Gives(*node, name); });
  }
  if (found != nodes.end()) {
    node_ = *found;
    description_ = node_->Describe();
    return;
  }
  for (int id = 0; id < model.value_count(); ++id) {
    const Value& value = model.value(id);
    // PyTorch names a Constant's value after the node.
    if (value.name != name && value.name != name + "_output_0") continue;
    lines_ = {absl::StrCat("\"", name, "\" is ",
                           value.is_constant() ? "a constant, and those are kept as initializers."
                                               : "an input, and no node.")};
    return;
  }
  FailToFind(nodes, name);
}

void NodeStory::OnStep(const Report::Step& step, const Node* root) {
  Update();
  step_ = step;
  is_root_ = root == node_;
  first_new_node_ = model_->node_count();
}

// What takes a node's place takes its name, or that of its value.
const Node* NodeStory::FindHeir() const {
  const Node* heir = nullptr;
  for (const Node* node : SortedNodesWithSubgraphs(model_->graph())) {
    if (node->id < first_new_node_) continue;
    if (!node_->name.empty() && node->name == node_->name) return node;
    if (node_->output() != nullptr && Gives(*node, node_->output()->name)) heir = node;
  }
  return heir;
}

void NodeStory::Update() {
  const std::optional<Report::Step> step = std::exchange(step_, std::nullopt);
  if (node_ == nullptr || node_->is_live) return;
  node_ = step ? FindHeir() : nullptr;
  if (!step) {
    lines_.push_back(absl::StrCat("Nothing used ", description_, ", so it was removed."));
    return;
  }
  std::string line = absl::StrCat("Step ", step->number, ", ", step->rule);
  if (!is_root_ && !step->node.empty()) absl::StrAppend(&line, " at ", step->node);
  absl::StrAppend(&line, node_ != nullptr ? ", replaced " : ", removed ", description_);
  if (node_ != nullptr) absl::StrAppend(&line, " by ", description_ = node_->Describe());
  lines_.push_back(line + ".");
}

void NodeStory::TellWhyItStays(const Rules& rules, const Refusals& refusals) {
  const std::vector<const Node*> users = UsersOf(*node_);
  std::vector<std::string> names;
  for (const Node* user : users) names.push_back(user->Describe());
  lines_.push_back(absl::StrCat(description_, " is still there",
                                users.empty() ? "" : ", and is used by " + FirstFew(names), "."));
  for (const auto& [key, refusal] : refusals) {
    if (refusal.node == node_) {
      lines_.push_back(absl::StrCat(key.second, " refused: ", refusal.why, "."));
    } else if (std::ranges::count(users, refusal.node) > 0) {
      lines_.push_back(absl::StrCat(key.second, " refused at ", refusal.node->Describe(), ": ",
                                    refusal.why, "."));
    }
  }
  if (node_->op == Op::kOther && InfoOf(*node_) == nullptr) {
    lines_.emplace_back("onnxfold does not know what this operator computes.");
  } else if (const std::string cause = WhatVaries(*node_); !cause.empty()) {
    lines_.push_back(absl::StrCat("It is no constant, since it depends on ", cause, "."));
  }
  std::set<std::string_view> tried;
  for (const Rule& rule : rules) {
    if (std::ranges::count(rule.roots, node_->op) > 0 &&
        !refusals.contains({node_->id, std::string(rule.name)})) {
      tried.insert(rule.name);
    }
  }
  if (tried.empty()) return;
  lines_.push_back(absl::StrCat("These rules start at ", node_->type,
                                ", and did not find their pattern: ", absl::StrJoin(tried, ", "),
                                "."));
}

std::vector<std::string> NodeStory::Tell(const Rules& rules, const Refusals& refusals,
                                         bool has_stopped) {
  Update();
  if (node_ != nullptr && has_stopped) {
    lines_.push_back(description_ + " was still there when the run stopped.");
  } else if (node_ != nullptr) {
    TellWhyItStays(rules, refusals);
  }
  return lines_;
}

}  // namespace onnxfold
