#include "onnxfold/rewrite/match.h"

#include <algorithm>
#include <cmath>

namespace onnxfold {
namespace {

// A double would round a larger integer.
std::optional<double> ExactSplat(const Tensor& tensor) {
  const std::optional<double> splat = tensor.Splat();
  return splat && (IsFloat(tensor.type()) || std::abs(*splat) < 0x1p53) ? splat : std::nullopt;
}

}  // namespace

std::optional<double> SplatOf(const Value* value) {
  while (value != nullptr && value->tensor() == nullptr && value->producer != nullptr) {
    const Node& node = *value->producer;
    if (node.op == Op::kConstantOfShape) {
      const auto* filler = node.Find<Tensor>("value");
      return filler != nullptr ? ExactSplat(*filler) : 0.0;
    }
    if (node.op != Op::kExpand && node.op != Op::kTile && !IsReshaping(node.op)) break;
    value = node.input(0);
  }
  if (value == nullptr || value->tensor() == nullptr) return std::nullopt;
  return ExactSplat(*value->tensor());
}

std::vector<const Node*> UsersOf(const Value* value) {
  std::vector<const Node*> users;
  users.reserve(value->uses.size());
  for (const Use& use : value->uses) users.push_back(use.node);
  std::ranges::sort(users, {},
                    [](const Node* node) { return std::pair(node->position, node->id); });
  users.erase(std::ranges::unique(users).begin(), users.end());
  return users;
}

}  // namespace onnxfold
