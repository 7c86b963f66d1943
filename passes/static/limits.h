// The bounds that the user sets with --max-rows.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "onnxfold/ir/model.h"

namespace onnxfold {

// Each row costs at least a byte in several tensors, so a larger bound is as good as none.
inline constexpr int64_t kLargestBound = int64_t{1} << 31;

// The size to which an extent can be padded.
std::optional<int64_t> UsableBound(Dim extent);

// A bound on one value's extent becomes a bound on each symbol in it that could exceed it alone, so
// that the value's producer and everything else with that extent shrink along with it. What is then
// still too long is cut by a Slice.
class RowLimits {
 public:
  // Matches the globs against the inferred model, and keeps the matches from being rewritten away.
  RowLimits(Model& model, const std::map<std::string, int64_t>& max_rows);

  // Infers the model as if the bounds held. The lowering then has to enforce them, and Lift.
  void Impose();
  void Lift();

  bool is_active() const { return !by_output_.empty() || !by_name_.empty(); }
  bool Affect(Dim extent) const;
  // The lesser of the extent and the user's bound, where its symbols leave it without any, as the
  // two amounts of a Pad do. A value of such an extent is made with its first rows only.
  Dim Capped(Dim extent) const;
  // The most that some elements of an integer tensor may be, by their index.
  std::map<int, int64_t> OnElementsOf(const Value& value) const;
  // Whether the node is a Slice that was added to cut an extent which sums several symbols.
  bool IsCut(const Node& node) const { return cuts_.contains(&node); }

 private:
  using RowsByValue = absl::flat_hash_map<const Value*, int64_t>;

  RowsByValue Requested() const;
  std::optional<int64_t> LimitOn(const Symbol& symbol) const;
  void LimitSymbols(Dim extent, int64_t rows);
  bool CutIn(const Graph& graph, const RowsByValue& requested);
  bool Cut(const Value& value, int64_t rows);

  Model* model_;
  int own_outputs_;
  std::vector<int64_t> by_output_;          // For the hidden outputs that keep the main graph's.
  std::map<std::string, int64_t> by_name_;  // For the values of subgraphs.
  absl::flat_hash_map<const Node*, int64_t> cuts_;
  absl::flat_hash_map<Dim, int64_t> caps_;
};

}  // namespace onnxfold
