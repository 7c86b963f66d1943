#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "onnxfold/ir/graph.h"
#include "onnxfold/report.h"

namespace onnxfold {

// Draws a few nodes of a graph, backwards from what they compute.
class Sketcher {
 public:
  // How a node is drawn.
  struct Look {
    bool is_changed = false;
    Values inputs;
    std::string caption;
  };
  // Nothing for a node at which the sketch ends.
  using Lookup = std::function<std::optional<Look>(const Node&)>;

  explicit Sketcher(Lookup lookup) : lookup_(std::move(lookup)) {}

  // The lookup must know the node.
  void AddNode(const Node& node);
  // `value`, where it is known by the name of `place`.
  void AddResult(const Value& value, const Value& place);
  // The one box that stands for all that is left out.
  int AddOmission();

  // The values at which it ends.
  const Values& sources() const { return sources_; }
  const Report::Sketch& sketch() const { return sketch_; }

 private:
  int AddNode(const Node& node, const Look& look);
  int AddValue(const Value& value);
  int Add(std::string kind, std::string title, std::string caption, std::vector<int> inputs = {});

  Lookup lookup_;
  Report::Sketch sketch_;
  absl::flat_hash_map<const Node*, int> nodes_;
  absl::flat_hash_map<const Value*, int> values_;
  Values sources_;
  std::optional<int> omission_;
};

// Cut to the length that a sketch allows a text.
std::string Clipped(std::string text);

}  // namespace onnxfold
