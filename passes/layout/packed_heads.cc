// Pieces of a Split that are all reshaped or transposed alike, as query, key and value are.
#include <algorithm>
#include <numeric>

#include "onnxfold/rewrite/match.h"
#include "passes/layout/commute.h"
#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

// From this opset on, an Attention takes the pieces as they are, which leaves fewer nodes still.
constexpr int kFirstOpsetWithAttention = 23;

bool IsCandidate(const Node& split) {
  return split.output_count() > 1 && split.output_count() <= kMostPieces &&
         split.opset < kFirstOpsetWithAttention && split.input(0)->has_rank();
}

// The extents of the values along `axis`, if those are constant and all other dims agree.
std::optional<Ints> ExtentsAlong(const Values& values, int axis) {
  Shape extents;
  for (const Value* value : values) {
    Shape shape = value->shape();
    if (shape.size() != values[0]->shape().size()) return std::nullopt;
    extents.push_back(std::exchange(shape[axis], values[0]->dim(axis)));
    if (shape != values[0]->shape()) return std::nullopt;
  }
  return ConstantDims(extents);
}

Outcome ReshapeFirst(const Node& split, Patch& patch) {
  if (!IsCandidate(split)) return NoMatch();
  Values results;
  for (const Value* output : split.outputs) {
    const Node* user = OnlyReshaping(output);
    if (user == nullptr || output->size() != user->output()->size()) return NoMatch();
    results.push_back(user->output());
  }
  const Value* source = split.input(0);
  const Dim outer = Product(std::span(source->shape()).first(AxisOf(split)));
  for (int axis = results[0]->rank() - 1; axis >= 0; --axis) {
    Shape shape = results[0]->shape();
    const std::optional<Ints> sizes = ExtentsAlong(results, axis);
    if (!sizes || Product(std::span(shape).first(axis)) != outer) continue;
    shape[axis] = std::reduce(sizes->begin(), sizes->end());
    const Value* whole = ReshapeTo(patch, source, shape, NonzeroProductOf(*results[0]->producer));
    if (whole == nullptr) continue;
    const Node& later = patch.Clone(split, {whole, patch.IntList(*sizes)}, {{"axis", axis}});
    for (int i = 0; i < split.output_count(); ++i) patch.Replace(results[i], later.output(i));
    return Outcome::kProposed;
  }
  return patch.Refuse("the pieces are reshaped in different ways");
}

// What is left for `transpose` to do after `shared`.
Permutation Remainder(const Node& transpose, const Permutation& shared) {
  return Permuted(Inverse(shared), PermutationOf(transpose));
}

// Whether doing `shared` to the whole leaves fewer Transposes, and only free ones on the pieces.
bool Serves(const Permutation& shared, const std::vector<const Node*>& transposes) {
  int spared = 0;
  for (const Node* transpose : transposes) {
    const Permutation rest = Remainder(*transpose, shared);
    if (IsFusedIntoMatMul(PermutationOf(*transpose), transpose->output()) ||
        !(IsIdentity(rest) || IsFusedIntoMatMul(rest, transpose->output()))) {
      return false;
    }
    spared += IsIdentity(rest) ? 1 : 0;
  }
  return spared > 1;
}

Outcome TransposeFirst(const Node& split, Patch& patch) {
  if (!IsCandidate(split)) return NoMatch();
  std::vector<const Node*> transposes;
  for (const Value* output : split.outputs) {
    const Node* user = OnlyUser(output);
    if (user == nullptr || user->op != Op::kTranspose || user->graph != split.graph)
      return NoMatch();
    transposes.push_back(user);
  }
  const auto model = std::ranges::find_if(transposes, [&](const Node* transpose) {
    return Serves(PermutationOf(*transpose), transposes);
  });
  if (model == transposes.end()) return patch.Refuse("some pieces would be copied once more");
  const Permutation shared = PermutationOf(**model);
  Values inputs = split.inputs;
  inputs[0] = patch.Transpose(inputs[0], shared);
  const Values pieces = ApplyUntransposed(patch, split, inputs, Inverse(shared));
  for (int i = 0; i < split.output_count(); ++i) {
    patch.Replace(*transposes[i], patch.Transpose(pieces[i], Remainder(*transposes[i], shared)));
  }
  return Outcome::kProposed;
}

}  // namespace

Rule ReshapeBeforeSplit() {
  return {"reshape-before-split",
          "A like Reshape of every piece of a Split is done once, to its input",
          {Op::kSplit},
          ReshapeFirst};
}

Rule TransposeBeforeSplit() {
  return {"transpose-before-split",
          "A like Transpose of every piece of a Split is done once, to its input",
          {Op::kSplit},
          TransposeFirst};
}

}  // namespace onnxfold
