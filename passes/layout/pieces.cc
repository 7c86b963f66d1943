#include "passes/layout/pieces.h"

#include <algorithm>

#include "onnxfold/rewrite/match.h"

namespace onnxfold {
namespace {

std::optional<Piece> PieceOfSlice(const Node& slice, DimPool& dims) {
  const Value* source = slice.input(0);
  std::optional<Piece> piece;
  for (const auto& [axis, range] : SlicedAxes(slice, dims)) {
    if (!range) return std::nullopt;
    if (range->IsWholeOf(source->dim(axis))) continue;
    if (piece) return std::nullopt;
    piece = {source, axis, {range->start, range->length == 1 ? 1 : range->step, range->length}};
  }
  return piece;
}

std::optional<Piece> PieceOfSplit(const Node& split, int output, DimPool& dims) {
  if (split.output_count() > kMostPieces) return std::nullopt;
  const std::vector<Dim> sizes = SplitSizes(split, dims);
  Dim start = 0;
  for (int i = 0; i < output; ++i) start = start + sizes[i];
  return Piece{split.input(0), AxisOf(split), {start, 1, sizes[output]}};
}

std::optional<Piece> PieceOfGather(const Node& gather) {
  const Value& indices = *gather.input(1);
  if (indices.tensor() == nullptr || indices.rank() > 1 || indices.size() == 0) return std::nullopt;
  const int axis = AxisOf(gather);
  const Dim extent = gather.input(0)->dim(axis);
  const auto position = [&](int64_t index) { return index < 0 ? extent + index : Dim(index); };
  const Ints elements = indices.tensor()->ToInts();
  const Dim start = position(elements[0]);
  const Dim step = elements.size() > 1 ? position(elements[1]) - start : 1;
  if (!step.is_constant() || step == 0) return std::nullopt;
  for (int64_t i = 0; i < std::ssize(elements); ++i) {
    const Dim at = position(elements[i]);
    // An index out of range is an error that a Slice would hide.
    if (at != start + step * i || ProvablyLess(at, 0) || ProvablyLessEqual(extent, at)) {
      return std::nullopt;
    }
  }
  return Piece{
      gather.input(0), axis, {start, step.constant(), std::ssize(elements)}, indices.rank() == 0};
}

// A position as a constant, counted from the front or from the end.
std::optional<int64_t> Spelled(Dim position, Dim extent) {
  if (position.is_constant()) {
    return position.constant() >= 0 ? std::optional(position.constant()) : std::nullopt;
  }
  const Dim offset = position - extent;
  if (!offset.is_constant() || offset.constant() > 0) return std::nullopt;
  return offset == 0 ? kSliceToEnd : offset.constant();
}

}  // namespace

std::optional<Piece> PieceOf(const Value* value, DimPool& dims) {
  const Node* node = value != nullptr ? value->producer : nullptr;
  if (node == nullptr || !value->has_rank()) return std::nullopt;
  switch (node->op) {
    case Op::kSlice:
      return PieceOfSlice(*node, dims);
    case Op::kSplit:
      return PieceOfSplit(*node, value->index, dims);
    case Op::kGather:
      return PieceOfGather(*node);
    default:
      return std::nullopt;
  }
}

std::optional<Builder::Cut> ComposeBounds(const Builder::Cut& first, const Builder::Cut& second) {
  if (first.start < 0 || second.start < 0 || first.step < 0 || second.step < 0) return std::nullopt;
  const auto in_source = [&](int64_t at) {
    return (Dim(at) * first.step + first.start).constant();
  };
  Builder::Cut cut{first.axis, in_source(second.start), first.end,
                   (Dim(first.step) * second.step).constant()};
  if (second.end >= kOpenEnd) return cut;
  if (second.end >= 0 && first.end >= 0) {
    cut.end = std::min(first.end, in_source(second.end));
  } else if (second.end < 0 && first.step == 1 && (first.end < 0 || first.end >= kOpenEnd)) {
    cut.end = (Dim(std::min<int64_t>(first.end, 0)) + second.end).constant();
  } else {
    return std::nullopt;
  }
  return cut;
}

std::optional<Piece> Joined(Piece piece, const std::optional<Piece>& next) {
  const auto& [start, step, length] = piece.range;
  if (!next || piece.drops_axis || next->drops_axis || next->source != piece.source ||
      next->axis != piece.axis || next->range.step != step ||
      next->range.start != start + length * step) {
    return std::nullopt;
  }
  piece.range.length = length + next->range.length;
  return piece;
}

std::optional<Builder::Cut> CutOf(const Piece& piece) {
  if (piece.range.IsWholeOf(piece.extent())) return Builder::Cut{piece.axis, 0, kSliceToEnd};
  const auto& [start, stride, length] = piece.range;
  const int64_t step = length == 1 ? 1 : stride;
  if (length == 0 || (step != 1 && !length.is_constant())) return std::nullopt;
  const Dim beyond = start + (length - 1) * step + (step > 0 ? 1 : -1);
  const std::optional<int64_t> first = Spelled(start, piece.extent());
  const std::optional<int64_t> end = beyond == -1 ? kSliceToFront : Spelled(beyond, piece.extent());
  if (!first || !end) return std::nullopt;
  return Builder::Cut{piece.axis, *first, *end, step};
}

const Value* Take(Builder& builder, const Piece& piece) {
  const std::optional<Builder::Cut> cut = CutOf(piece);
  if (!cut) return nullptr;
  if (piece.drops_axis) return builder.Gather(piece.source, builder.Int(cut->start), piece.axis);
  return builder.Slice(piece.source, *cut);
}

std::optional<std::vector<Builder::Cut>> ConstantCuts(const Node& slice) {
  const auto operand = [&](int input) {
    return slice.input(input) != nullptr ? slice.input(input)->ints() : Ints{};
  };
  const std::optional<Ints> starts = operand(1);
  const std::optional<Ints> ends = operand(2);
  const std::optional<Ints> axes = operand(3);
  const std::optional<Ints> steps = operand(4);
  if (!starts || !ends || !axes || !steps || !slice.output()->has_rank()) return std::nullopt;
  std::vector<Builder::Cut> cuts;
  for (int i = 0; i < std::ssize(*starts); ++i) {
    cuts.push_back({slice.input(0)->Axis(axes->empty() ? i : axes->at(i)), starts->at(i),
                    ends->at(i), steps->empty() ? 1 : steps->at(i)});
  }
  return cuts;
}

Ints PadsOperand(const std::vector<Padding>& padding) {
  Ints pads;
  for (const Padding& amounts : padding) pads.push_back(amounts.before.constant());
  for (const Padding& amounts : padding) pads.push_back(amounts.after.constant());
  return pads;
}

const Node* OnlyReshaping(const Value* value) {
  const Node* user = OnlyUser(value);
  const bool reshapes = user != nullptr && IsReshaping(user->op) && user->input(0) == value &&
                        user->graph == value->graph && user->output()->has_rank();
  return reshapes ? user : nullptr;
}

bool IsGatherFast(Dim blocks, Dim block_size) {
  constexpr int64_t kFewBlocks = 256;
  constexpr int64_t kLargeBlock = 8;
  return ProvablyLessEqual(blocks, kFewBlocks) || !ProvablyLess(block_size, kLargeBlock);
}

bool IsSameOperator(const Node& a, const Node& b) {
  const auto is_same = [](const Attribute& x, const Attribute& y) {
    return x.name == y.name && x.value == y.value;
  };
  return a.type == b.type && a.domain == b.domain && a.inputs.size() == b.inputs.size() &&
         std::ranges::is_permutation(a.attributes, b.attributes, is_same);
}

bool IsElementwise(const Node& node) {
  const OpInfo* info = InfoOf(node);
  return info != nullptr && info->is_elementwise && node.output_count() == 1 &&
         !IsQuantization(node);
}

}  // namespace onnxfold
