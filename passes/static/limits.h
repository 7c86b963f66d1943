// The bounds that the user sets with --max-rows.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "onnxfold/ir/model.h"

namespace onnxfold {

// A bound on one value's extent becomes a bound on the symbols in it, so that the value's producer
// and everything else with that extent shrink along with it.
class RowLimits {
 public:
  // Matches the globs against the inferred model, and keeps the matches from being rewritten away.
  RowLimits(Model& model, const std::map<std::string, int64_t>& max_rows);

  // Infers the model as if the bounds held. The lowering then has to enforce them, and Lift.
  void Impose();
  void Lift();

  bool is_active() const { return !requests_.empty(); }
  bool Affect(Dim extent) const;
  // The most that some elements of an integer tensor may be, by their index.
  std::map<int, int64_t> OnElementsOf(const Value& value) const;
  // Whether the node is a Slice that was added to cut an extent which sums several symbols.
  bool IsCut(const Node& node) const { return cuts_.contains(&node); }

 private:
  struct Request {
    std::string name;
    int64_t rows;
    int output = -1;  // The hidden output that keeps a value of the main graph.
  };

  const Value* Find(const Request& request) const;
  void LimitSymbols(Dim extent, int64_t rows);
  void Cut(const Value& value, int64_t rows);

  Model* model_;
  int own_outputs_;
  std::vector<Request> requests_;
  std::map<std::tuple<int, Symbol::Kind, int>, int64_t> limits_;  // By value, kind and index.
  std::set<const Node*> cuts_;
};

}  // namespace onnxfold
