#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "onnxfold/ir/model.h"
#include "onnxfold/report.h"
#include "onnxfold/rewrite/rule.h"

namespace onnxfold {

struct Refusal {
  const Node* node;
  std::string why;
};
// The last of each rule at each node, by the node's id and the rule's name.
using Refusals = std::map<std::pair<int, std::string>, Refusal>;

// Follows one node through a run: which steps replaced it, and why the last form is still there.
class NodeStory {
 public:
  // `name` is that of a node of the model as it is now, or of a value. Fails if there is none.
  NodeStory(const Model& model, const std::string& name);

  // Before the step. `root` is null for a stage.
  void OnStep(const Report::Step& step, const Node* root);
  // Once a step has had all its effects.
  void Update();

  std::vector<std::string> Tell(const Rules& rules, const Refusals& refusals, bool has_stopped);

 private:
  const Node* FindHeir() const;
  void TellWhyItStays(const Rules& rules, const Refusals& refusals);

  const Model* model_;
  const Node* node_ = nullptr;  // Null once nothing is left of it.
  std::string description_;
  std::optional<Report::Step> step_;
  bool is_root_ = false;
  int first_new_node_ = 0;
  std::vector<std::string> lines_;
};

}  // namespace onnxfold
