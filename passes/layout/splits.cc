// One Split for several pieces, and none for one.
#include <algorithm>
#include <tuple>

#include "onnxfold/rewrite/match.h"
#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

// A value that is a fixed run of positions, or a reshaping of one.
struct Part {
  const Value* value;
  int axis;
  int64_t start;
  int64_t length;
  bool is_reshaped = false;
};

std::optional<Part> PartOf(const Value* value, DimPool& dims) {
  const std::optional<Piece> piece = PieceOf(value, dims);
  if (!piece || !piece->extent().is_constant()) return std::nullopt;
  const auto& [start, step, length] = piece->range;
  if (!start.is_constant() || !length.is_constant() || length == 0 || step != 1) {
    return std::nullopt;
  }
  Part part{value, piece->axis, start.constant(), length.constant(), piece->drops_axis};
  if (piece->drops_axis) {  // Only a reshaping that is there anyway drops the axis for free.
    const Node* user = OnlyReshaping(value);
    if (user == nullptr) return std::nullopt;
    part.value = user->output();
  }
  return part;
}

// `parts` are in order and disjoint. Each gap between them becomes an output that nothing uses.
Outcome SplitInto(const Value* source, const std::vector<Part>& parts, Patch& patch) {
  const int axis = parts[0].axis;
  Ints sizes;
  std::vector<size_t> outputs;
  int64_t end = 0;
  for (const Part& part : parts) {
    if (part.start > end) sizes.push_back(part.start - end);
    outputs.push_back(sizes.size());
    sizes.push_back(part.length);
    end = part.start + part.length;
  }
  if (const int64_t rest = source->dim(axis).constant() - end; rest > 0) sizes.push_back(rest);
  const Node& split = patch.AddNode(Op::kSplit, {source, patch.IntList(sizes)}, {{"axis", axis}},
                                    static_cast<int>(sizes.size()));
  for (size_t i = 0; i < parts.size(); ++i) {
    const Value* old_value = parts[i].value;
    const Value* piece = split.output(outputs[i]);
    if (parts[i].is_reshaped) {
      piece = ReshapeTo(patch, piece, old_value->shape(), NonzeroProductOf(*old_value->producer));
    }
    if (piece == nullptr) return patch.Refuse("a piece would need a computed Reshape");
    patch.Replace(old_value, piece);
  }
  return Outcome::kProposed;
}

// A Split copies the gaps too.
bool CoverHalf(const std::vector<Part>& parts, const Value& source) {
  int64_t used = 0;
  for (const Part& part : parts) used += part.length;
  return used >= source.dim(parts[0].axis).constant() - used;
}

bool TakesPiece(const Use& use, const Graph* graph) {
  return use.index == 0 && use.node->graph == graph &&
         (use.node->op == Op::kSlice || use.node->op == Op::kGather);
}

// Siblings are looked for from one of them, which keeps the work linear in their number.
bool IsFirstSibling(const Node& node) {
  const std::span<const Use> uses = node.input(0)->uses;
  const auto head = uses.first(std::min<size_t>(uses.size(), kMostPieces));
  const auto first =
      std::ranges::find_if(head, [&](const Use& use) { return TakesPiece(use, node.graph); });
  return first != head.end() && first->node == &node;
}

// As many as there can be, for each axis.
std::vector<std::vector<Part>> DisjointParts(std::vector<Part> parts, int rank) {
  std::ranges::sort(parts, {}, [](const Part& part) {
    return std::tuple(part.start + part.length, part.start, part.value->id);
  });
  std::vector<std::vector<Part>> by_axis(rank);
  for (const Part& part : parts) {
    std::vector<Part>& chosen = by_axis[part.axis];
    if (chosen.empty() || chosen.back().start + chosen.back().length <= part.start) {
      chosen.push_back(part);
    }
  }
  return by_axis;
}

Outcome JoinSiblings(const Node& node, Patch& patch) {
  const Value* source = node.input(0);
  if (source->has_one_use() || !source->has_rank() || !IsFirstSibling(node)) return NoMatch();
  std::vector<Part> parts;
  for (const Use& use : source->uses) {
    if (!TakesPiece(use, node.graph)) continue;
    if (const auto part = PartOf(use.node->output(), patch.dims())) parts.push_back(*part);
  }
  Outcome outcome = NoMatch();
  for (const std::vector<Part>& siblings : DisjointParts(std::move(parts), source->rank())) {
    if (siblings.size() < 2) continue;
    if (CoverHalf(siblings, *source)) return SplitInto(source, siblings, patch);
    outcome = patch.Refuse("a Split would copy more than twice as much");
  }
  return outcome;
}

// The pieces into which the only user of `outer` cuts it further. Empty if it does not.
std::vector<Part> FinerParts(const Part& outer, DimPool& dims) {
  const Node* user = OnlyUser(outer.value);
  if (user == nullptr || (user->op != Op::kSlice && user->op != Op::kSplit) ||
      user->input(0) != outer.value || user->graph != outer.value->graph) {
    return {};
  }
  std::vector<Part> parts;
  for (const Value* output : user->outputs) {
    std::optional<Part> part = PartOf(output, dims);
    if (!part || part->axis != outer.axis) return {};
    part->start += outer.start;
    parts.push_back(*part);
  }
  return parts;
}

// The pieces of a Split of a Slice may be runs of the Slice's source, too.
Outcome AbsorbSlice(const Node& split, Patch& patch) {
  const Value* sliced = split.input(0);
  const bool is_private = sliced->ProducedBy(Op::kSlice) != nullptr && sliced->has_one_use();
  const std::optional<Piece> slice = is_private ? PieceOf(sliced, patch.dims()) : std::nullopt;
  if (!slice || slice->axis != AxisOf(split) || !slice->extent().is_constant()) return NoMatch();
  std::vector<Part> parts;
  for (const Value* output : split.outputs) {
    std::optional<Part> part = PartOf(output, patch.dims());
    if (!part || (slice->range.step != 1 && part->length != 1)) return NoMatch();
    part->start = Compose(slice->range, {part->start, 1, part->length}).start.constant();
    parts.push_back(*part);
  }
  std::ranges::sort(parts, {}, &Part::start);
  return CoverHalf(parts, *slice->source) ? SplitInto(slice->source, parts, patch) : NoMatch();
}

Outcome Refine(const Node& split, Patch& patch) {
  std::vector<Part> parts;
  bool is_finer = false;
  for (const Value* output : split.outputs) {
    const std::optional<Part> part = PartOf(output, patch.dims());
    if (!part) return NoMatch();
    const std::vector<Part> finer = FinerParts(*part, patch.dims());
    if (finer.empty()) parts.push_back(*part);
    parts.insert(parts.end(), finer.begin(), finer.end());
    is_finer |= !finer.empty();
  }
  return is_finer ? SplitInto(split.input(0), parts, patch) : AbsorbSlice(split, patch);
}

// The axis of `source` that holds the same runs of elements as `axis` of its reshaping does.
std::optional<int> SourceAxis(const Value& source, const Value& reshaped, int axis) {
  const Dim outer = Product(std::span(reshaped.shape()).first(axis));
  for (int candidate = 0; candidate < source.rank(); ++candidate) {
    if (Product(std::span(source.shape()).first(candidate)) == outer &&
        source.dim(candidate).is_constant() && source.dim(candidate) != 1) {
      return candidate;
    }
  }
  return std::nullopt;
}

Outcome SplitSource(const Node& split, Patch& patch) {
  const Value* reshaped = split.input(0);
  const Node* reshape = reshaped->producer;
  if (reshape == nullptr || !IsReshaping(reshape->op) || !reshaped->has_one_use()) return NoMatch();
  const Value* source = reshape->input(0);
  const std::optional<int> axis = SourceAxis(*source, *reshaped, AxisOf(split));
  if (!axis || source->size() != reshaped->size() || source->size() == 0) return NoMatch();
  const Dim extent = reshaped->dim(AxisOf(split));
  std::vector<Part> parts;
  for (const Value* output : split.outputs) {
    const Node* user = OnlyReshaping(output);
    const std::optional<Part> part = user != nullptr ? PartOf(output, patch.dims()) : std::nullopt;
    if (!part) return NoMatch();
    const std::optional<Dim> start = ExactDiv(source->dim(*axis) * part->start, extent);
    const std::optional<Dim> length = ExactDiv(source->dim(*axis) * part->length, extent);
    if (!start || !length) return patch.Refuse("the pieces end within a row of the source");
    parts.push_back({user->output(), *axis, start->constant(), length->constant(), true});
  }
  return SplitInto(source, parts, patch);
}

Outcome ToSlice(const Node& split, Patch& patch) {
  const auto is_used = [](const Value* output) {
    return output != nullptr && !output->uses.empty();
  };
  if (std::ranges::count_if(split.outputs, is_used) != 1) return NoMatch();
  const Value* output = *std::ranges::find_if(split.outputs, is_used);
  const std::optional<Piece> piece = PieceOf(output, patch.dims());
  const Value* slice = piece ? Take(patch, *piece) : nullptr;
  if (slice == nullptr) return patch.Refuse("the bounds of its one used piece are not constant");
  return patch.Replace(output, slice);
}

}  // namespace

Rule SiblingsToSplit() {
  return {"slices-to-split",
          "Slices and Gathers of disjoint parts of one axis become one Split",
          {Op::kSlice, Op::kGather},
          JoinSiblings};
}

Rule MergeIntoSplit() {
  return {"merge-into-split",
          "A Slice or Split on either side of a Split, along the same axis, becomes part of it",
          {Op::kSplit},
          Refine};
}

Rule SplitBeforeReshape() {
  return {"split-before-reshape",
          "A Reshape in front of a Split goes if every piece is reshaped anyway",
          {Op::kSplit},
          SplitSource};
}

Rule SplitToSlice() {
  return {"split-to-slice",
          "A Split of which only one piece is used becomes a Slice",
          {Op::kSplit},
          ToSlice};
}

}  // namespace onnxfold
