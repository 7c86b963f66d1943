#include "onnxfold/ir/walk.h"

#include <algorithm>
#include <array>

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

enum class Mark : uint8_t { kUnseen, kEntered, kFinished };

// Keeps nodes of neighbouring ids together, so that a walk of a large graph stays in the cache. One
// array for all ids would make each small subgraph cost as much as the model.
class Marks {
 public:
  Mark& operator[](const Node* node) { return blocks_[node->id / kBlock][node->id % kBlock]; }

 private:
  static constexpr int kBlock = 64;
  absl::flat_hash_map<int, std::array<Mark, kBlock>> blocks_;
};

std::vector<std::pair<int, const Node*>> LiveNodesByPosition(const Graph& graph) {
  std::vector<std::pair<int, const Node*>> nodes;
  for (const Node* node : graph.nodes) {
    if (node->is_live) nodes.emplace_back(node->position, node);
  }
  std::ranges::stable_sort(nodes, {}, &std::pair<int, const Node*>::first);
  return nodes;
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
  struct Frame {
    const Node* node;
    Values dependencies;
    size_t next = 0;
  };
  std::vector<const Node*> sorted;
  Marks marks;
  std::vector<Frame> stack;
  const auto enter = [&](const Node* node) {
    Mark& mark = marks[node];
    if (mark == Mark::kEntered) Fail("%s depends on its own output", node->Describe());
    if (mark == Mark::kFinished) return;
    mark = Mark::kEntered;
    stack.push_back({node, Dependencies(*node)});
  };
  for (const auto& [position, root] : LiveNodesByPosition(graph)) {
    enter(root);
    while (!stack.empty()) {
      Frame& frame = stack.back();
      if (frame.next == frame.dependencies.size()) {
        marks[frame.node] = Mark::kFinished;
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
