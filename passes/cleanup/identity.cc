#include <algorithm>

#include "passes/cleanup/cleanup.h"

namespace onnxfold {
namespace {

bool IsOutput(const Use& use) { return use.node->op == Op::kReturn; }

Outcome Remove(const Node& identity, Patch& patch) {
  const Value* source = identity.input(0);
  // The writer would put it back, to give the output a name of its own.
  if (identity.output()->has_one_use() && IsOutput(identity.output()->uses[0]) &&
      !source->is_constant() &&
      (source->producer == nullptr || source->graph != identity.graph ||
       std::ranges::any_of(source->uses, IsOutput))) {
    return patch.Refuse("a graph output needs a node of its own");
  }
  return patch.Replace(identity, source);
}

}  // namespace

const Value* WithoutIdentity(const Value* value) {
  while (const Node* identity = value->ProducedBy(Op::kIdentity)) value = identity->input(0);
  return value;
}

Rule RemoveIdentity() { return {"remove-identity", "An Identity goes", {Op::kIdentity}, Remove}; }

}  // namespace onnxfold
