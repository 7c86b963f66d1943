#include "api/opset.h"

#include <algorithm>
#include <array>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/conversions.h"
#include "io/functions.h"
#include "io/schema.h"
#include "ir/outputs.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/walk.h"
#include "shape/infer.h"

namespace onnxfold {
namespace {

// That of the ONNX release that introduced the opset.
int64_t IrVersionFor(int opset) {
  // The first opset of IR version 4, 5 and so on.
  constexpr std::array kFirstOpsets = {9, 10, 11, 12, 15, 19, 21, 23, 24, 25};
  return 3 + std::ranges::count_if(kFirstOpsets, [&](int first) { return first <= opset; });
}

// Returns the obstacle, if there is one. The model is at the new opset, and the node at the old.
std::optional<std::string> Raise(Model& model, const Node& node) {
  const int from = node.opset;
  const bool was_defined = node.op != Op::kOther && OpsetNeededFor(node) == from;
  model.Edit(node).opset = model.opset;
  if (!node.domain.empty()) return std::nullopt;

  Patch patch(model, node, std::numeric_limits<int64_t>::max(), /*wants_reasons=*/true);
  Outcome outcome = NoMatch();
  try {
    outcome = Convert(node, from, patch);
  } catch (const Undecidable&) {
    return "converting it needs a type or shape that is not known";
  }
  if (outcome == Outcome::kRefused) return patch.reason();
  const std::vector<const Node*> results =
      outcome == NoMatch() ? std::vector{&node} : patch.nodes();
  for (const Node* result : results) {
    if ((was_defined || node.op == Op::kOther) && result->op != Op::kOther &&
        OpsetNeededFor(*result) != model.opset) {
      return "ONNX no longer defines it for these types or attributes";
    }
  }
  if (outcome == Outcome::kProposed) {
    patch.Commit();
    model.Erase(node);
  }
  return std::nullopt;
}

std::vector<std::string> RaiseNodes(Model& model, int opset) {
  constexpr int kOldestConvertible = 7;
  const std::vector<const Node*> nodes = SortedNodesWithSubgraphs(model.graph());
  if (model.has_training_info) return {"it has training_info"};
  if (model.opset < kOldestConvertible && std::ranges::count(nodes, "", &Node::domain) > 0) {
    return {absl::StrCat("only opsets from ", kOldestConvertible, " on can be converted")};
  }
  InferModel(model);
  std::vector<std::string> obstacles = RaiseKeptFunctions(
      model, opset,
      [&](std::string_view type, int from) { return ChangesMeaning(type, from, opset); });
  model.opset = opset;
  model.ir_version = std::max(model.ir_version, IrVersionFor(opset));
  for (const Node* node : nodes) {
    if (const std::optional<std::string> obstacle = Raise(model, *node)) {
      obstacles.push_back(absl::StrCat(node->Describe(), ": ", *obstacle));
    }
  }
  return obstacles;
}

}  // namespace

void RaiseOpset(Model& model, int opset) {
  if (opset < 0 || opset > NewestOpset()) {
    Fail("opset %d is not one of 1 to %d, which this onnxfold knows", opset, NewestOpset());
  }
  const int from = model.opset;
  if (opset <= from) return;
  const std::vector<std::string> obstacles = RaiseNodes(model, opset);
  if (obstacles.empty()) return;
  throw Error(absl::StatusCode::kFailedPrecondition,
              absl::StrCat("the opset cannot be raised from ", from, " to ", opset, "\n  ",
                           absl::StrJoin(obstacles, "\n  ")));
}

std::optional<std::string> RuntimeLimit(const Model& model) {
  if (model.opset > 25) return "ONNX Runtime 1.24 loads no opset above 25.";
  if (model.opset < 22) return std::nullopt;
  const std::map<std::string, int64_t> counts = CountOps(model);
  std::vector<std::string> missing = {
      "Bernoulli",    "GlobalLpPool",     "LpNormalization", "MaxRoiPool",        "Multinomial",
      "RandomNormal", "RandomNormalLike", "RandomUniform",   "RandomUniformLike", "RoiAlign"};
  std::erase_if(missing, [&](const std::string& type) { return !counts.contains(type); });
  if (missing.empty()) return std::nullopt;
  return absl::StrCat("ONNX Runtime 1.24 runs ", absl::StrJoin(missing, ", "),
                      " only up to opset 21.");
}

}  // namespace onnxfold
