// Attention works on [batch, heads, length, size], while the layers around it work on tokens:
// [batch, length, heads * size]. Exporters get from one to the other by many different chains of
// Reshape, Transpose and Split. Following where the four axes lie in memory sees through them all.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "onnxfold/rewrite/builder.h"

namespace onnxfold {

// The dim on the runs where no extent is 0, which are all that Attention accepts.
Dim IfNonempty(Dim dim);
Shape IfNonempty(const Shape& shape);

// One extent of `tensor`, as a vector of one element.
const Value* ExtentOf(const Value* tensor, int axis, Builder& builder);

// ONNX Runtime rejects such a mask where queries share keys. `mask` may be null.
inline bool MayDifferByHead(const Value* mask) {
  return mask != nullptr && mask->rank() >= 3 && mask->dim(-3) != 1;
}

// Batch, heads, length and size.
using HeadDims = std::array<Dim, 4>;

// Where the elements of a [batch, heads, length, size] tensor lie among those of `value`.
struct HeadView {
  const Value* value;
  HeadDims extents;
  HeadDims strides;
  Dim offset = 0;
  int nodes_passed = 0;  // On the way here, as far as nothing else needs them.

  // All of `value`, in order.
  static HeadView Dense(const Value* value, const HeadDims& extents);
  // The same with the last two axes exchanged in memory, as for the keys in a product.
  static HeadView Transposed(const Value* value, const HeadDims& extents);

  bool IsDense() const;
};

// The view itself, and then in each value that it was moved from.
std::vector<HeadView> SourcesOf(const HeadView& view);

// A value in the other form, and by how many nodes taking it shrinks the graph.
struct Converted {
  const Value* value;
  int gain;
};

// The same elements as [batch, length, heads * size].
std::optional<Converted> AsTokens(const HeadView& view, Builder& builder);

// `tokens` holds the view's elements as [batch, length, heads * size]. Gives a value to replace,
// which is the view's own or one that it is moved to, and its replacement.
std::optional<std::pair<const Value*, Converted>> FromTokens(const HeadView& view,
                                                             const Value* tokens, Builder& builder);

}  // namespace onnxfold
