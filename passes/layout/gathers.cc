// Between Gather and Slice: whichever needs no second node to restore or drop the axis.
#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"

namespace onnxfold {
namespace {

// If `user` puts back the axis that `piece` drops: the axes that it inserts besides.
std::optional<std::vector<int>> AxesBesidesRestored(const Node& user, const Piece& piece) {
  if (!IsReshaping(user.op) || !user.output()->has_rank()) return std::nullopt;
  Shape restored = piece.source->shape();
  restored[piece.axis] = 1;
  if (user.output()->shape() == restored) return std::vector<int>{};
  if (user.op != Op::kUnsqueeze) return std::nullopt;
  std::vector<int> axes = UnsqueezedAxes(user);
  for (int i = 0; i < std::ssize(axes); ++i) {
    if (axes[i] - i != piece.axis) continue;
    axes.erase(axes.begin() + i);
    return axes;
  }
  return std::nullopt;
}

Outcome ReplaceRestoringUsers(const Node& gather, Piece piece, Patch& patch) {
  const auto restores = [&](const Use& use) {
    return use.index == 0 && use.node->graph == gather.graph &&
           AxesBesidesRestored(*use.node, piece);
  };
  const std::vector<Use>& uses = gather.output()->uses;
  if (std::ranges::none_of(uses, restores)) return NoMatch();
  if (!std::ranges::all_of(uses, restores)) {
    return patch.Refuse("some of its consumers need the axis dropped");
  }
  piece.drops_axis = false;
  const Value* slice = Take(patch, piece);
  if (slice == nullptr) return NoMatch();
  for (const Node* user : UsersOf(gather.output())) {
    patch.Replace(*user, patch.Unsqueeze(slice, *AxesBesidesRestored(*user, piece)));
  }
  return Outcome::kProposed;
}

Outcome ToSlice(const Node& gather, Patch& patch, bool on_fixed_axis) {
  const std::optional<Piece> piece = PieceOf(gather.output(), patch.dims());
  if (!piece || piece->extent().is_constant() != on_fixed_axis) return NoMatch();
  if (piece->drops_axis) return ReplaceRestoringUsers(gather, *piece, patch);
  const Value* slice = Take(patch, *piece);
  return slice != nullptr ? patch.Replace(gather, slice) : NoMatch();
}

Outcome ToSqueeze(const Node& gather, Patch& patch) {
  const std::optional<Piece> piece = PieceOf(gather.output(), patch.dims());
  if (!piece || !piece->drops_axis || piece->extent() != 1) return NoMatch();
  return patch.Replace(gather, patch.Squeeze(piece->source, {piece->axis}));
}

// A Squeeze fails unless the extent is 1, so bounds that are one apart are as good as an index.
std::optional<Piece> SqueezedPiece(const Value* value, const Node& user, DimPool& dims) {
  std::optional<Piece> piece = PieceOf(value, dims);
  if (!piece || piece->drops_axis) return std::nullopt;
  Shape dropped = value->shape();
  dropped.erase(dropped.begin() + piece->axis);
  if (user.output()->shape() != dropped) return std::nullopt;
  piece->drops_axis = true;
  if (piece->range.length == 1) return piece;

  if (value->producer->op != Op::kSlice || user.op != Op::kSqueeze ||
      SqueezedAxes(user) != std::vector{piece->axis}) {
    return std::nullopt;
  }
  const std::optional<std::vector<Builder::Cut>> cuts = ConstantCuts(*value->producer);
  if (!cuts) return std::nullopt;
  const Builder::Cut& cut = *std::ranges::find(*cuts, piece->axis, &Builder::Cut::axis);
  if (cut.step != 1 || (cut.start != -1 && cut.end != Dim(cut.start) + 1)) return std::nullopt;
  piece->range = {cut.start < 0 ? piece->extent() + cut.start : Dim(cut.start), 1, 1};
  return piece;
}

Outcome ToGathers(const Node& node, Patch& patch) {
  std::vector<std::pair<const Node*, Piece>> squeezes;
  for (const Value* output : node.outputs) {
    if (output == nullptr || output->uses.empty()) continue;
    const Node* user = OnlyReshaping(output);
    if (user == nullptr) return NoMatch();
    const std::optional<Piece> piece = SqueezedPiece(output, *user, patch.dims());
    if (!piece || !CutOf(*piece)) return NoMatch();
    squeezes.emplace_back(user, *piece);
  }
  if (node.op == Op::kSplit && squeezes.size() > 1) {
    const std::span<const Dim> shape = node.input(0)->shape();
    const int inner = AxisOf(node) + 1;
    if (!IsGatherFast(Product(shape.first(inner)), Product(shape.subspan(inner)))) {
      return patch.Refuse("Gathers of such small blocks would be slower");
    }
  }
  for (const auto& [user, piece] : squeezes) patch.Replace(*user, Take(patch, piece));
  return Outcome::kProposed;
}

}  // namespace

Rule GatherToSlice() {
  return {"gather-to-slice",
          "A Gather of evenly spaced positions, or of one whose axis is put back, becomes a Slice",
          {Op::kGather},
          [](const Node& gather, Patch& patch) { return ToSlice(gather, patch, true); }};
}

// A Slice of n positions from S has min(n, S) of them, which says less than the Gather did.
Rule GatherToDynamicSlice() {
  return {"gather-to-dynamic-slice",
          "As gather-to-slice, along an axis whose extent varies",
          {Op::kGather},
          [](const Node& gather, Patch& patch) { return ToSlice(gather, patch, false); }};
}

Rule GatherToSqueeze() {
  return {"gather-to-squeeze",
          "A Gather of the only position along an axis becomes a Squeeze, which copies nothing",
          {Op::kGather},
          ToSqueeze};
}

Rule SqueezedPieceToGather() {
  return {"slice-to-gather",
          "A Slice or Split into single positions that are then squeezed becomes a Gather of each",
          {Op::kSlice, Op::kSplit},
          ToGathers};
}

}  // namespace onnxfold
