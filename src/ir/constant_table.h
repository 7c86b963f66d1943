#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "onnxfold/ir/graph.h"

namespace onnxfold {

// Finds equal constants while reading as little of them as it can: nothing of a tensor whose type
// and dims are unique, and only a prefix of one whose prefix is.
// A public header names it, which would export its methods.
class ConstantTable {
 public:
  // The constant that equals `constant`, which is itself if it is the first of its kind.
  [[gnu::visibility("hidden")]] const Value* Intern(const Value* constant);

 private:
  struct Bucket {
    const Value* only = nullptr;  // Until a second constant arrives, and both move a level down.
    bool is_split = false;
  };

  [[gnu::visibility("hidden")]] const Value* Intern(const Value* constant, int level, size_t hash);

  absl::flat_hash_map<std::pair<int, size_t>, Bucket> buckets_;
};

}  // namespace onnxfold
