// One view of the three ways to take part of a tensor: Slice, Split, and Gather by constants.
#pragma once

#include <optional>
#include <vector>

#include "onnxfold/rewrite/builder.h"
#include "ops/operands.h"

namespace onnxfold {

// Rules that look at every piece for each piece leave a wider Split or Concat alone.
inline constexpr int kMostPieces = 512;

// Evenly spaced positions along one axis of `source`, and everything along the others.
struct Piece {
  const Value* source;
  int axis;
  SliceRange range;
  bool drops_axis = false;  // As a Gather by a scalar does.

  Dim extent() const { return source->dim(axis); }
  bool is_whole() const { return !drops_axis && range.IsWholeOf(extent()); }
};

std::optional<Piece> PieceOf(const Value* value, DimPool& dims);

// The positions that `second` takes from those that `first` took.
inline SliceRange Compose(const SliceRange& first, const SliceRange& second) {
  return {first.start + second.start * first.step, (Dim(first.step) * second.step).constant(),
          second.length};
}

// No tensor is this long.
inline constexpr int64_t kOpenEnd = int64_t{1} << 60;

// The same for any extent, where both run forwards from a place that is counted from the front.
std::optional<Builder::Cut> ComposeBounds(const Builder::Cut& first, const Builder::Cut& second);

// Both as one, if `next` goes on where `piece` ends.
std::optional<Piece> Joined(Piece piece, const std::optional<Piece>& next);

// The constant bounds that select the piece, if there are any.
std::optional<Builder::Cut> CutOf(const Piece& piece);
// The piece, made with at most one node and no computed operand. Null if that cannot be done.
const Value* Take(Builder& builder, const Piece& piece);

// The operands of a Slice as they are written, if they are constants.
std::optional<std::vector<Builder::Cut>> ConstantCuts(const Node& slice);

// Constant amounts for every axis, in the order that Pad wants.
Ints PadsOperand(const std::vector<Padding>& padding);

// Of a Concat, Split or Gather, counted from the front.
// The only user of the value, if that just gives it another, known shape in the same graph.
const Node* OnlyReshaping(const Value* value);

// A Gather pays for each block that it copies, and takes several times as long as a Split or a
// Concat if there are many small ones.
bool IsGatherFast(Dim blocks, Dim block_size);

// Inputs aside.
bool IsSameOperator(const Node& a, const Node& b);

// Runtimes fuse these with their neighbours, so nothing may be moved across them.
inline bool IsQuantization(const Node& node) {
  return node.type == "QuantizeLinear" || node.type == "DequantizeLinear";
}
// Quantization aside.
bool IsElementwise(const Node& node);

}  // namespace onnxfold
