// Builds the static counterpart of one graph.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "onnxfold/report.h"
#include "passes/static/limits.h"
#include "passes/static/rows.h"
#include "rewrite/dim_builder.h"

namespace onnxfold {

// Thrown while lowering a node. The message follows the node's name, and says what would help.
struct Obstacle : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What the scopes of one model share.
struct Lowering {
  Model& model;
  const RowLimits& limits;
  Report& report;
  std::vector<std::string> obstacles;
  const std::set<const Node*>& misfits;  // See OpenInputs.
  std::set<const Symbol*> reported_symbols = {};
  std::deque<Rows> rows = {};
};

// The original graph keeps its nodes and facts throughout. New nodes go into `target`, which is the
// same graph for the main one, and a new one for each subgraph.
class Scope {
 public:
  Scope(Lowering& lowering, const Graph& target, Scope* outer);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() = default;

  Lowering& lowering() const { return lowering_; }
  Builder& builder() { return builder_; }

  // Goes on after an obstacle, so that one run lists them all.
  void LowerNodes(const Graph& source);
  // Runs `lower`, and lists what stops it as an obstacle at `node`. Returns whether nothing did.
  bool Attempt(const Node& node, absl::FunctionRef<void()> lower);

  // A value that is tame needs no new padding in low precision.
  void Bind(const Value* original, Padded padded, bool is_tame = false);
  Padded Lowered(const Value* original) const;

  // The most that an extent can be. If there is no bound, the node at hand becomes an obstacle.
  int64_t Bound(Dim extent);
  // The value of a dim at run time, as an int64 scalar.
  const Value* Count(Dim dim);
  // Gives the count of an extent that no expression describes.
  void Measure(Dim extent, const Value* count);
  // The lesser of the two. It is an overflow if that is not the count.
  const Value* Limited(const Value* count, int64_t bound);

  // Each of these gives null for a constant extent.
  Rows* Compact(Dim extent) {
    return extent.is_constant() ? nullptr : Compact(extent, Bound(extent));
  }
  Rows* Compact(Dim extent, int64_t size);
  // The layout that the extent first had, for a value that can be made in any.
  Rows* AnyLayout(Dim extent);

  // Makes the layout known, so that Count can work out its extent. If `key` is not empty, the same
  // key gives the same layout again, which spares moving rows between equal ones.
  using Key = std::pair<std::string_view, std::vector<std::pair<const void*, int64_t>>>;
  Rows* Define(const Key& key, absl::FunctionRef<Rows::Description()> describe);
  // The layout that `mask` sets in place, cut short where the user has bounded `extent`.
  Rows::Description MaskedBy(Dim extent, const Value* mask);

  // The axis in compact form, and no longer than its bound.
  Padded Compacted(const Padded& x, int axis);

  // A bool scalar that says whether a bound of the user's was exceeded. Null if none can be.
  const Value* overflow() const { return overflow_; }
  void AddOverflow(const Value* exceeded);

 private:
  void BindPlaceholders(const Node& node);
  void CheckNewNodes(const Node& original);
  void ReportBounds(const Node& node);
  const Value* SourceOf(Dim dim);
  Padded WithLimitedElements(const Value& original, Padded padded);

  template <typename Map>
  const Map::mapped_type* Find(Map Scope::* map, const Map::key_type& key) const;

  Lowering& lowering_;
  Scope* outer_;
  Builder builder_;
  DimBuilder counts_;
  absl::flat_hash_map<const Value*, Padded> values_;
  absl::flat_hash_map<Dim, Rows*> first_layouts_;
  absl::flat_hash_map<std::pair<Dim, int64_t>, Rows*> compact_layouts_;
  absl::flat_hash_map<Key, Rows*> keyed_layouts_;
  const Value* overflow_ = nullptr;
};

}  // namespace onnxfold
