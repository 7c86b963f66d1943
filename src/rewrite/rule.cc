#include "onnxfold/rewrite/rule.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "onnxfold/ir/error.h"
#include "rewrite/availability.h"
#include "target/objections.h"

namespace onnxfold {
namespace {

bool ProvablyDiffer(const Facts& a, const Facts& b) {
  if (a.type != b.type && a.type != DType::kUndefined && b.type != DType::kUndefined) return true;
  return a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, [](Dim x, Dim y) {
           return !ProvablyDifferent(x, y);
         });
}

}  // namespace

Outcome Patch::Replace(const Value* old_value, const Value* new_value) {
  if (old_value != nullptr && old_value != new_value && !old_value->uses.empty()) {
    replacements_.push_back({old_value, new_value});
  }
  return Outcome::kProposed;
}

Outcome Patch::Replace(const Node& node, const Node& new_node) {
  for (int i = 0; i < node.output_count(); ++i) Replace(node.output(i), new_node.output(i));
  return Outcome::kProposed;
}

Outcome Patch::Rewire(Use use, const Value* new_value) {
  if (use.node->input(use.index) != new_value) rewirings_.push_back({use, new_value});
  return Outcome::kProposed;
}

std::vector<const Value*> Patch::OldValues() const {
  std::vector<const Value*> values;
  for (const Replacement& replacement : replacements_) values.push_back(replacement.old_value);
  for (const auto& [use, new_value] : rewirings_) values.push_back(use.node->input(use.index));
  return values;
}

std::vector<const Value*> Patch::NewValues() const {
  std::vector<const Value*> values;
  for (const Replacement& replacement : replacements_) values.push_back(replacement.new_value);
  for (const Rewiring& rewiring : rewirings_) values.push_back(rewiring.new_value);
  return values;
}

void Patch::DropUnusedNodes() {
  if (nodes().empty()) return;
  absl::flat_hash_set<const Node*> used;
  for (const Value* value : NewValues()) used.insert(value->producer);
  for (const Node* node : std::views::reverse(nodes())) {
    if (!used.contains(node)) continue;
    for (const Value* input : node->inputs) {
      if (input != nullptr) used.insert(input->producer);
    }
  }
  std::erase_if(mutable_nodes(), [&](const Node* node) { return !used.contains(node); });
}

// The constants that come into use, less those that only the replaced nodes kept in use.
int64_t Patch::Growth() const {
  absl::flat_hash_set<const Value*> kept;
  int64_t growth = 0;
  const auto keep = [&](const Value* value) {
    if (value == nullptr || !kept.insert(value).second) return;
    if (value->is_constant() && value->uses.empty()) growth += value->tensor()->byte_size();
  };
  for (const Node* node : nodes()) std::ranges::for_each(node->inputs, keep);
  std::ranges::for_each(NewValues(), keep);
  if (growth <= spare_bytes_) return growth;

  absl::flat_hash_map<const Value*, size_t> lost_uses;
  std::vector<const Value*> dying;
  for (const Replacement& replacement : replacements_) dying.push_back(replacement.old_value);
  while (!dying.empty()) {
    const Value* value = dying.back();
    dying.pop_back();
    if (kept.contains(value)) continue;
    if (value->is_constant()) growth -= value->tensor()->byte_size();
    if (value->producer == nullptr || value->index != 0) continue;
    for (const Value* input : value->producer->inputs) {
      if (input != nullptr && ++lost_uses[input] == input->uses.size()) dying.push_back(input);
    }
  }
  return growth;
}

Outcome Patch::Check() {
  if (amendment_) return Outcome::kProposed;
  if (replacements_.empty() && rewirings_.empty()) return NoMatch();
  DropUnusedNodes();
  for (const auto& [old_value, new_value] : replacements_) {
    if (new_value == nullptr || old_value->graph != &graph() ||
        (!graph().Sees(*new_value) && new_value->graph != inlined_)) {
      FailInternally("a rewrite at %s leaves its graph", root_->Describe());
    }
    if (ProvablyDiffer(old_value->facts, new_value->facts)) {
      return Refuse("the result would have another type or shape");
    }
  }
  for (const Node* node : nodes()) {
    if (const auto reason = WhyUnavailable(*node, root_)) return Refuse("%s", *reason);
    if (const auto reason = WhyWorse(*node, root_, model().target)) return Refuse("%s", *reason);
  }
  constexpr int64_t kAlwaysAffordable = 1024;
  if (const int64_t growth = Growth(); growth > std::max(spare_bytes_, kAlwaysAffordable)) {
    return Refuse("the file would grow by %d bytes, which is over budget", growth);
  }
  return Outcome::kProposed;
}

std::vector<const Node*> Patch::Commit() {
  if (amendment_) amendment_(model());
  std::vector<const Node*> touched = nodes();
  if (inlined_ != nullptr) {
    touched.insert(touched.end(), inlined_->nodes.begin(), inlined_->nodes.end());
    model().MoveNodes(*inlined_, graph());
  }
  for (const auto& [old_value, new_value] : replacements_) {
    for (const Use& use : old_value->uses) touched.push_back(use.node);
    // What takes a value's place takes its name, so that people can still find it.
    if (new_value->name.empty()) {
      model().Edit(*new_value).name = old_value->name;
      if (!new_value->is_constant()) model().Edit(*new_value).declaration = old_value->declaration;
    }
    const Node* heir = new_value->producer;
    if (heir != nullptr && !heir->is_live && heir->name.empty() && old_value->producer != nullptr) {
      model().Edit(*heir).name = old_value->producer->name;
    }
    model().ReplaceAllUses(*old_value, new_value);
  }
  for (const auto& [use, new_value] : rewirings_) {
    model().SetInput(*use.node, use.index, new_value);
    touched.push_back(use.node);
  }
  Attach();
  return touched;
}

}  // namespace onnxfold
