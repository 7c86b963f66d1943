// Where there is no Attention to take them in, the queries, keys and values at least share the
// Reshape and the Transpose that split them into heads.
#include "onnxfold/rewrite/match.h"
#include "ops/operands.h"
#include "passes/fusion/fusion.h"

namespace onnxfold {
namespace {

// A piece of [a, b, ...] that is reshaped to [a, b, heads, size] and then transposed.
struct Branch {
  const Value* result;
  int64_t heads;
  int64_t size;
  std::vector<int> permutation;  // With the size last.
  bool has_size_before_length;
};

std::optional<Branch> BranchOf(const Value* piece) {
  const Node* reshape = OnlyUser(piece);
  if (reshape == nullptr || reshape->op != Op::kReshape) return std::nullopt;
  const Value* heads = reshape->output();
  const Node* transpose = OnlyUser(heads);
  if (transpose == nullptr || transpose->op != Op::kTranspose || transpose->graph != piece->graph ||
      heads->rank() != 4 || heads->dim(0) != piece->dim(0) || heads->dim(1) != piece->dim(1)) {
    return std::nullopt;
  }
  const Dim width = Product(std::span(piece->shape()).subspan(2));
  if (width != heads->dim(2) * heads->dim(3) || width == 0) return std::nullopt;
  Branch branch{transpose->output(), heads->dim(2).constant(), heads->dim(3).constant(),
                PermutationOf(*transpose), false};
  branch.has_size_before_length = branch.permutation[2] == 3;
  if (branch.has_size_before_length) std::swap(branch.permutation[2], branch.permutation[3]);
  if (branch.permutation[1] != 2 || branch.permutation[3] != 3) return std::nullopt;
  return branch;
}

Outcome Share(const Node& split, Patch& patch) {
  const Value* x = split.input(0);
  if (patch.opset() >= 23 || !x->has_rank() || x->Axis(split.Int("axis", 0)) != 2 ||
      split.output_count() < 2) {
    return NoMatch();
  }
  std::vector<Branch> branches;
  Ints heads;
  int64_t all_heads = 0;
  for (const Value* piece : split.outputs) {
    const std::optional<Branch> branch = BranchOf(piece);
    if (!branch) return NoMatch();
    branches.push_back(*branch);
    if (branch->size != branches[0].size || branch->permutation != branches[0].permutation) {
      return patch.Refuse("the pieces are split into heads in different ways");
    }
    heads.push_back(branch->heads);
    all_heads += branch->heads;
  }
  const Value* shared = patch.Transpose(patch.Reshape(x, {0, 0, all_heads, branches[0].size}),
                                        branches[0].permutation);
  const Node& pieces = patch.AddNode(Op::kSplit, {shared, patch.IntList(heads)}, {{"axis", 1}},
                                     split.output_count());
  for (int i = 0; i < split.output_count(); ++i) {
    const Value* piece = pieces.output(i);
    // Runtimes take this Transpose into the MatMul after it.
    if (branches[i].has_size_before_length) piece = patch.Transpose(piece, {0, 1, 3, 2});
    patch.Replace(branches[i].result, piece);
  }
  return Outcome::kProposed;
}

}  // namespace

Rule ShareHeadSplit() {
  return {"share-head-split",
          "Before opset 23, the pieces of a Split share the Reshape and Transpose that make heads",
          {Op::kSplit},
          Share};
}

}  // namespace onnxfold
