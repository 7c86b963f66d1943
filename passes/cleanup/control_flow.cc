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

}  // namespace

Rule InlineDecidedIf() {
  return {"inline-if",
          "An If whose condition is known becomes the branch that it takes",
          {Op::kIf},
          InlineBranch};
}

}  // namespace onnxfold
