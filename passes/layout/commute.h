// Exchanging a node with a Transpose in front of it: f(Transpose(x)) = Transpose(g(x)).
#pragma once

#include <optional>

#include "onnxfold/rewrite/builder.h"
#include "passes/layout/permutation.h"

namespace onnxfold {

// Whether a Transpose that gave `result` would cost nothing, because it exchanges the last two axes
// for a MatMul, which runtimes fuse it with.
bool IsFusedIntoMatMul(const Permutation& permutation, const Value* result);

// Whether the input has the axes of the node's data, as opposed to being an operand such as
// indices.
bool SharesLayout(const Node& node, int input);

// If those inputs are transposed by `before`: the permutation that the outputs need instead.
// Nothing if the node cannot do without the Transpose, or would be slower.
std::optional<Permutation> PermutationAfter(const Node& node, const Permutation& before,
                                            DimPool& dims);

// The outputs of g, for `inputs` of which those that share the layout are not transposed. Throws
// Undecidable if g would need a computed operand.
Values ApplyUntransposed(Builder& builder, const Node& node, Values inputs,
                         const Permutation& before);

}  // namespace onnxfold
