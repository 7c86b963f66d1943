#include <algorithm>
#include <bit>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/overload.h"
#include "absl/hash/hash.h"
#include "onnxfold/ops/op_info.h"
#include "passes/cleanup/cleanup.h"

namespace onnxfold {
namespace {

Values CanonicalInputs(const Node& node) {
  Values inputs = node.inputs;
  const OpInfo* info = InfoOf(node);
  if (info != nullptr && info->is_commutative) std::ranges::sort(inputs, {}, &Value::id);
  return inputs;
}

// Bit for bit, since 0.0 and -0.0 compare equal.
bool IsSame(const Attribute& a, const Attribute& b) {
  const auto bits = [](float x) { return std::bit_cast<uint32_t>(x); };
  if (a.name != b.name || a.value != b.value) return false;
  if (const auto* x = std::get_if<float>(&a.value))
    return bits(*x) == bits(std::get<float>(b.value));
  const auto* xs = std::get_if<std::vector<float>>(&a.value);
  return xs == nullptr ||
         std::ranges::equal(*xs, std::get<std::vector<float>>(b.value), {}, bits, bits);
}

bool ComputeTheSame(const Node& a, const Node& b) {
  const auto is_present = [](const Value* output) { return output != nullptr; };
  return a.type == b.type && a.domain == b.domain && CanonicalInputs(a) == CanonicalInputs(b) &&
         std::ranges::equal(a.outputs, b.outputs, {}, is_present, is_present) &&
         std::ranges::is_permutation(a.attributes, b.attributes, IsSame);
}

size_t HashOf(const Attribute& attribute) {
  const auto hash = absl::Overload{
      [](const Tensor& t) { return absl::HashOf(t.dims(), t.size() == 1 ? t.Splat() : 0.0); },
      [](const Attribute::Opaque& opaque) { return absl::HashOf(opaque.fields); },
      [](const auto& plain) { return absl::HashOf(plain); },
  };
  return absl::HashOf(attribute.name, std::visit(hash, attribute.value));
}

size_t HashOf(const Node& node) {
  size_t attributes = 0;  // A sum, since their order does not matter.
  for (const Attribute& attribute : node.attributes) attributes += HashOf(attribute);
  return absl::HashOf(node.type, CanonicalInputs(node), attributes);
}

// Nodes that have been seen, by graph and hash. One may have been erased or rewired since, so each
// is checked again.
using Seen =
    absl::flat_hash_map<std::pair<const Graph*, size_t>, absl::InlinedVector<const Node*, 1>>;

const Node* FindTwin(const Node& node, size_t hash, const Seen& seen) {
  for (const Graph* scope = node.graph; scope != nullptr; scope = scope->parent()) {
    const auto candidates = seen.find({scope, hash});
    if (candidates == seen.end()) continue;
    for (const Node* other : candidates->second) {
      if (other == &node || !other->is_live || !ComputeTheSame(node, *other)) continue;
      if (other->output() != nullptr && node.graph->Sees(*other->output())) return other;
    }
  }
  return nullptr;
}

Outcome Merge(const Node& node, Patch& patch, Seen& seen) {
  if (node.outputs.empty() || !node.Subgraphs().empty()) return NoMatch();
  if (node.op == Op::kIdentity) return NoMatch();  // Each that is left names an output.
  const size_t hash = HashOf(node);
  if (const Node* twin = FindTwin(node, hash, seen)) {
    if (MayBeRandom(node)) return patch.Refuse("it has a twin, but may be random");
    return patch.Replace(node, *twin);
  }
  auto& candidates = seen[{node.graph, hash}];
  candidates.erase(std::ranges::remove(candidates, false, &Node::is_live).begin(),
                   candidates.end());
  if (std::ranges::count(candidates, &node) == 0 && (candidates.empty() || !MayBeRandom(node))) {
    candidates.push_back(&node);
  }
  return NoMatch();
}

}  // namespace

Rule MergeDuplicates() {
  return {"merge-duplicates",
          "Nodes that compute the same from the same inputs become one",
          {},
          [seen = std::make_shared<Seen>()](const Node& node, Patch& patch) {
            return Merge(node, patch, *seen);
          }};
}

}  // namespace onnxfold
