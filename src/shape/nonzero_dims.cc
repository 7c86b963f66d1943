#include "shape/nonzero_dims.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "onnxfold/ir/walk.h"
#include "ops/contents.h"

namespace onnxfold {
namespace {

void ExcludeZero(Dim dim) {
  if (!dim.is_constant() && dim.range().lo == 0) dim.expr()->pool->AssumeAtLeast(dim, 1);
}

void LearnFrom(Dim nonzero) {
  // A dim that data decides is left alone, since a static model pads it and may clamp it.
  if (!nonzero.is_data_dependent()) ExcludeZero(nonzero);
  for (const Symbol* symbol : SymbolsOf(nonzero)) {
    if (symbol->kind != Symbol::Kind::kInput) continue;
    const Dim dim = nonzero.expr()->pool->Intern(*symbol);
    if (ZeroImplies(dim, nonzero)) ExcludeZero(dim);
  }
}

void LearnFrom(const Node& reshape) {
  const std::optional<std::vector<Dim>> target = KnownContents(*reshape.input(1));
  if (!target || !reshape.input(0)->has_rank()) return;
  LearnFrom(NonzeroProductOf(reshape));
  if (reshape.Flag("allowzero")) return;
  for (const Dim element : *target | std::views::drop(reshape.input(0)->rank())) {
    LearnFrom(element);
  }
}

}  // namespace

void LearnNonzeroDims(Model& model) {
  // A node that no output needs may never run, and neither may one in a subgraph.
  absl::flat_hash_set<const Node*> needed;
  const auto need = [&](std::span<const Value* const> values) {
    for (const Value* value : values) {
      if (value != nullptr) needed.insert(value->producer);
    }
  };
  need(model.graph().results());
  const std::vector<const Node*> nodes = SortedNodes(model.graph());
  for (const Node* node : std::views::reverse(nodes)) {
    if (!needed.contains(node)) continue;
    need(node->inputs);
    need(Captures(*node));
    try {
      if (node->op == Op::kReshape) LearnFrom(*node);
    } catch (const Undecidable&) {
      continue;
    }
  }
}

Dim NonzeroProductOf(const Node& node) {
  if (node.op != Op::kReshape || !node.output()->has_rank()) return 1;
  const std::optional<std::vector<Dim>> target = KnownContents(*node.input(1));
  if (!target || std::ranges::count(*target, -1) != 1) return 1;
  Shape others = node.output()->shape();
  Require(others.size() == target->size());
  others.erase(others.begin() + (std::ranges::find(*target, -1) - target->begin()));
  return Product(others);
}

}  // namespace onnxfold
