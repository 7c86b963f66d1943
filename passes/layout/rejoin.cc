// Taking apart what a Concat joined, and joining what was taken apart.
#include <algorithm>

#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"

namespace onnxfold {
namespace {

// The same positions as pieces of the Concat's inputs. Nothing if that cannot be told.
std::optional<std::vector<Piece>> PartsOf(const Piece& piece, const Node& concat) {
  const auto& [start, step, length] = piece.range;
  const Dim other_end = start + (length - 1) * step;
  const Dim low = step > 0 ? start : other_end;
  const Dim high = (step > 0 ? other_end : start) + 1;
  std::vector<Piece> parts;
  Dim end = 0;
  for (const Value* input : concat.inputs) {
    const Dim begin = std::exchange(end, end + input->dim(piece.axis));
    if (ProvablyLessEqual(begin, low) && ProvablyLessEqual(high, end)) {
      return {{{input, piece.axis, {start - begin, step, length}, piece.drops_axis}}};
    }
    if (ProvablyLessEqual(end, low) || ProvablyLessEqual(high, begin)) continue;
    const Dim from = Max(begin, low);
    const Dim count = Min(end, high) - from;
    if (step != 1 || piece.drops_axis || !ProvablyLessEqual(0, count)) return std::nullopt;
    parts.push_back({input, piece.axis, {from - begin, 1, count}});
  }
  if (parts.empty()) return std::nullopt;
  return parts;
}

int NodesNeededFor(const std::vector<Piece>& parts) {
  const auto partial = std::ranges::count(parts, false, &Piece::is_whole);
  return static_cast<int>(partial) + (parts.size() > 1 ? 1 : 0);
}

Outcome ReachThrough(const Node& node, Patch& patch) {
  const Node* concat = node.input(0)->ProducedBy(Op::kConcat);
  if (concat == nullptr || concat->input_count() > kMostPieces) return NoMatch();
  int spare_nodes = concat->output()->has_one_use() ? 2 : 1;
  for (const Value* output : node.outputs) {
    if (output == nullptr || output->uses.empty()) continue;
    const std::optional<Piece> piece = PieceOf(output, patch.dims());
    if (!piece || piece->axis != AxisOf(*concat)) return NoMatch();
    const std::optional<std::vector<Piece>> parts = PartsOf(*piece, *concat);
    if (!parts) return patch.Refuse("which inputs of the Concat it reads is not known");
    spare_nodes -= NodesNeededFor(*parts);
    if (spare_nodes < 0) return patch.Refuse("it cuts across inputs of the Concat");
    Values taken;
    for (const Piece& part : *parts) taken.push_back(Take(patch, part));
    if (std::ranges::count(taken, nullptr) > 0) return patch.Refuse("its bounds would be computed");
    patch.Replace(output, patch.Concat(taken, piece->axis));
  }
  return Outcome::kProposed;
}

// Inputs of a Concat that follow each other in their source, too.
struct Run {
  Values inputs;
  std::optional<Piece> piece;

  bool Absorb(const Value* input, const std::optional<Piece>& next) {
    const std::optional<Piece> joined = piece ? Joined(*piece, next) : std::nullopt;
    if (!joined) return false;
    piece = joined;
    inputs.push_back(input);
    return true;
  }

  // Whether one Slice for the run leaves no more nodes than there are.
  bool Pays(const Node& concat) const {
    return inputs.size() > 1 && (piece->is_whole() || inputs.size() == concat.inputs.size() ||
                                 std::ranges::any_of(inputs, [](const Value* input) {
                                   return input->has_one_use() && input->producer->op != Op::kSplit;
                                 }));
  }
};

Outcome Rejoin(const Node& concat, Patch& patch) {
  if (!concat.output()->has_rank()) return NoMatch();
  const int axis = AxisOf(concat);
  std::vector<Run> runs;
  for (const Value* input : concat.inputs) {
    std::optional<Piece> piece = PieceOf(input, patch.dims());
    if (piece && piece->axis != axis) piece.reset();
    if (runs.empty() || !runs.back().Absorb(input, piece)) runs.push_back({{input}, piece});
  }
  Values inputs;
  for (const Run& run : runs) {
    if (const Value* joined = run.Pays(concat) ? Take(patch, *run.piece) : nullptr) {
      inputs.push_back(joined);
    } else {
      inputs.insert(inputs.end(), run.inputs.begin(), run.inputs.end());
    }
  }
  if (inputs.size() == concat.inputs.size()) return NoMatch();
  return patch.Replace(concat, patch.Concat(inputs, axis));
}

}  // namespace

Rule SliceThroughConcat() {
  return {"slice-through-concat",
          "A Slice, Gather or Split of a Concat reads the inputs that it needs",
          {Op::kSlice, Op::kGather, Op::kSplit},
          ReachThrough};
}

Rule RejoinPieces() {
  return {"rejoin-pieces",
          "Adjacent pieces of a tensor that a Concat puts back in order are not taken apart",
          {Op::kConcat},
          Rejoin};
}

}  // namespace onnxfold
