#include "ir/outputs.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace onnxfold {
namespace {

void CountOps(const Model& model, const Graph& graph, std::map<std::string, int64_t>& counts) {
  for (const Node* node : graph.nodes) {
    if (!node->is_live || node->op == Op::kConstant) continue;
    ++counts[node->domain.empty() ? node->type : node->domain + "." + node->type];
    for (const Graph* subgraph : node->Subgraphs()) CountOps(model, *subgraph, counts);
  }
  if (const auto added = std::ranges::count(OutputsNeedingIdentity(model, graph), true)) {
    counts["Identity"] += added;
  }
}

}  // namespace

std::vector<bool> OutputsNeedingIdentity(const Model& model, const Graph& graph) {
  const bool is_main = graph.owner == nullptr;
  absl::flat_hash_map<const Value*, std::string_view> claimed;
  const auto needs_identity = [&](const Value& value, const std::string& name) {
    if (value.is_constant()) {
      if (model.ir_version < 4) return true;  // An initializer is an input there.
      if (IsWorthCopying(*value.tensor())) return false;
      if (!is_main) return true;
    } else if (value.graph != &graph || (value.producer == nullptr && value.name != name)) {
      return true;
    }
    const auto [claim, is_first] = claimed.try_emplace(&value, name);
    return !is_first && (claim->second != name || !is_main);
  };
  std::vector<bool> needed(graph.outputs.size());
  for (size_t i = 0; i < needed.size(); ++i) {
    needed[i] = needs_identity(*graph.results()[i], graph.outputs[i].name);
  }
  return needed;
}

std::map<std::string, int64_t> CountOps(const Model& model) {
  std::map<std::string, int64_t> counts;
  CountOps(model, model.graph(), counts);
  return counts;
}

}  // namespace onnxfold
