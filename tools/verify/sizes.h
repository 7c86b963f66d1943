// Sizes for the symbolic dims of a model's inputs.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "onnxfold/ir/model.h"

namespace onnxfold::verify {

using Sizes = absl::flat_hash_map<const Symbol*, int64_t>;

// Nothing if `dim` has a symbol without a size.
std::optional<int64_t> Evaluate(Dim dim, const Sizes& sizes);

class SizeChooser {
 public:
  // Ways of choosing, to be tried in order until the model accepts one.
  static constexpr int kPlans = 5;

  SizeChooser(Model& model, std::vector<const Value*> inputs);

  // In the first plan the sizes are distinct, except where the model's shapes tie them together.
  // Nothing if the inputs would be huge.
  std::optional<Sizes> Choose(int trial, int plan) const;

 private:
  // What a node needs in order to run.
  struct Condition {
    enum class Kind : uint8_t { kEqual, kBroadcasts, kAtLeast };

    Kind kind;
    Dim a;
    Dim b;

    bool Holds(const Sizes& sizes) const;
    friend bool operator==(const Condition&, const Condition&) = default;
  };

  void AddConditions(const Node& node, DimPool& dims);
  void Add(Condition condition);
  Sizes Assign(int64_t leading, int64_t other, int64_t step) const;
  int64_t LargestInput(const Sizes& sizes) const;
  void Satisfy(const Condition& condition, Sizes& sizes) const;

  std::vector<const Value*> inputs_;
  std::vector<const Symbol*> leading_;  // Probably batches.
  std::vector<const Symbol*> others_;
  std::vector<Condition> conditions_;
};

}  // namespace onnxfold::verify
