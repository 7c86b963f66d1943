#include "ir/removal.h"
#include "passes/cleanup/cleanup.h"

namespace onnxfold {
namespace {

Outcome InlineBranch(const Node& node, Patch& patch) {
  const std::optional<Ints> condition = node.input(0)->ints();
  if (!condition || condition->size() != 1) return NoMatch();
  const Graph& branch = node.Body(condition->front() != 0 ? "then_branch" : "else_branch");
  Require(branch.inputs.empty() && branch.results().size() == node.outputs.size());
  patch.Inline(branch);
  for (int i = 0; i < node.output_count(); ++i) patch.Replace(node.output(i), branch.results()[i]);
  return Outcome::kProposed;
}

Outcome SwapBranches(const Node& node, const Value* condition, Patch& patch) {
  return patch.Amend([&node, condition](Model& model) {
    model.SetInput(node, 0, condition);
    model.Edit(node).attributes = {{"then_branch", &node.Body("else_branch")},
                                   {"else_branch", &node.Body("then_branch")}};
  });
}

Outcome Simplify(const Node& node, Patch& patch) {
  const Graph& then_branch = node.Body("then_branch");
  const Graph& else_branch = node.Body("else_branch");
  Require(then_branch.outputs.size() == node.outputs.size() &&
          else_branch.outputs.size() == node.outputs.size());
  if (const Node* negation = node.input(0)->ProducedBy(Op::kNot)) {
    return SwapBranches(node, negation->input(0), patch);
  }
  for (int i = node.output_count() - 1; i >= 0; --i) {
    const Value* result = WithoutIdentity(then_branch.results()[i]);
    if (node.IsOutputUsed(i) && result == WithoutIdentity(else_branch.results()[i])) {
      return patch.Replace(node.output(i), result);
    }
    if (!node.IsOutputUsed(i) && node.output_count() > 1) {
      return patch.Amend([&node, i](Model& model) {
        RemoveOutput(model, node, i);
        for (const Graph* branch : node.Subgraphs()) RemoveOutput(model, *branch, i);
      });
    }
  }
  return NoMatch();
}

}  // namespace

Rule InlineDecidedIf() {
  return {"inline-if",
          "An If whose condition is known becomes the branch that it takes",
          {Op::kIf},
          InlineBranch};
}

Rule SimplifyIf() {
  return {"simplify-if",
          "An If loses a Not on its condition, and outputs that are unused or the same either way",
          {Op::kIf},
          Simplify};
}

}  // namespace onnxfold
