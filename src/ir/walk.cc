#include "onnxfold/ir/walk.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

Values Dependencies(const Node& node) {
  Values values = node.inputs;
  for (const Value* captured : Captures(node)) values.push_back(captured);
  return values;
}

void AppendSorted(const Graph& graph, std::vector<const Node*>& sorted) {
  for (const Node* node : SortedNodes(graph)) {
    for (const Graph* subgraph : node->Subgraphs()) AppendSorted(*subgraph, sorted);
    sorted.push_back(node);
  }
}

}  // namespace

std::vector<const Value*> Captures(const Node& node) {
  std::vector<const Value*> captures;
  absl::flat_hash_set<const Value*> seen;
  for (const Graph* subgraph : node.Subgraphs()) {
    const auto visit = [&](const Node& inner) {
      for (const Value* value : Dependencies(inner)) {
        if (value == nullptr || value->is_constant() || value->graph == subgraph) continue;
        if (seen.insert(value).second) captures.push_back(value);
      }
    };
    for (const Node* inner : subgraph->nodes) {
      if (inner->is_live) visit(*inner);
    }
    visit(*subgraph->result);
  }
  return captures;
}

std::vector<const Node*> SortedNodes(const Graph& graph) {
  std::vector<const Node*> roots;
  std::ranges::copy_if(graph.nodes, std::back_inserter(roots), &Node::is_live);
  std::ranges::stable_sort(roots, {}, &Node::position);

  struct Frame {
    const Node* node;
    Values dependencies;
    size_t next = 0;
  };
  std::vector<const Node*> sorted;
  sorted.reserve(roots.size());
  absl::flat_hash_map<const Node*, bool> is_finished(roots.size());
  std::vector<Frame> stack;
  const auto enter = [&](const Node* node) {
    const auto [entry, is_new] = is_finished.try_emplace(node, false);
    if (is_new) {
      stack.push_back({node, Dependencies(*node)});
    } else if (!entry->second) {
      Fail("%s depends on its own output", node->Describe());
    }
  };
  for (const Node* root : roots) {
    enter(root);
    while (!stack.empty()) {
      Frame& frame = stack.back();
      if (frame.next == frame.dependencies.size()) {
        is_finished[frame.node] = true;
        sorted.push_back(frame.node);
        stack.pop_back();
      } else if (const Value* value = frame.dependencies[frame.next++];
                 value != nullptr && value->producer != nullptr && value->graph == &graph) {
        enter(value->producer);
      }
    }
  }
  return sorted;
}

std::vector<const Node*> SortedNodesWithSubgraphs(const Graph& graph) {
  std::vector<const Node*> sorted;
  AppendSorted(graph, sorted);
  return sorted;
}

bool MayDependOn(const Value& value, const Node& node) {
  constexpr size_t kSearchLimit = 8192;
  absl::flat_hash_set<const Node*> seen;
  std::vector<const Value*> pending = {&value};
  while (!pending.empty()) {
    const Node* producer = pending.back()->producer;
    pending.pop_back();
    if (producer == nullptr || !seen.insert(producer).second) continue;
    if (producer == &node || seen.size() > kSearchLimit) return true;
    for (const Value* input : Dependencies(*producer)) {
      if (input != nullptr) pending.push_back(input);
    }
  }
  return false;
}

}  // namespace onnxfold
