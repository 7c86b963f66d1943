#include "rewrite/rounding.h"

#include <vector>

#include "absl/container/flat_hash_set.h"

namespace onnxfold {

bool MayBeRoundedLater(const Value* value) {
  constexpr size_t kNodesToVisit = 4096;
  absl::flat_hash_set<const Node*> seen;
  std::vector<const Value*> reached = {value};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const auto& [user, index] : reached[next]->uses) {
      if (user->op == Op::kFloor || user->op == Op::kCeil || user->op == Op::kRound) return true;
      if (!seen.insert(user).second) continue;
      if (seen.size() > kNodesToVisit) return false;
      for (const Value* output : user->outputs) {
        if (output != nullptr && IsFloat(output->type())) reached.push_back(output);
      }
    }
  }
  return false;
}

}  // namespace onnxfold
