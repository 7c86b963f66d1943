// What follows a Pad and only adds to its border, or takes from it.
#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"

namespace onnxfold {
namespace {

bool IsFixedBorder(const Padding& padding) {
  return padding.before.is_constant() && padding.after.is_constant() &&
         padding.before.constant() >= 0 && padding.after.constant() >= 0;
}

// Nothing if the node crops, or its amounts are computed.
std::optional<std::vector<Padding>> BorderOf(const Node& pad, DimPool& dims) {
  std::vector<Padding> border = PaddingOf(pad, dims);
  if (!std::ranges::all_of(border, IsFixedBorder)) return std::nullopt;
  return border;
}

bool IsFilled(const Node& pad) { return pad.String("mode", "constant") == "constant"; }

bool HaveSameFiller(const Node& a, const Node& b) {
  const auto is_zero = [](const Value* filler) {
    return filler == nullptr || SplatOf(filler) == 0;
  };
  return IsFilled(a) && IsFilled(b) &&
         (a.input(2) == b.input(2) || (is_zero(a.input(2)) && is_zero(b.input(2))));
}

const Value* Repad(const Node& pad, const std::vector<Padding>& border, Patch& patch) {
  return patch.Clone(pad, {pad.input(0), patch.IntList(PadsOperand(border)), pad.input(2)})
      .output();
}

Outcome Merge(const Node& second, Patch& patch) {
  const Node* first = second.input(0)->ProducedBy(Op::kPad);
  if (first == nullptr || !first->output()->has_one_use()) return NoMatch();
  if (!HaveSameFiller(*first, second)) return patch.Refuse("they do not fill with one constant");
  std::optional<std::vector<Padding>> border = BorderOf(*first, patch.dims());
  const std::optional<std::vector<Padding>> more = BorderOf(second, patch.dims());
  if (!border || !more) return patch.Refuse("one of them may crop");
  for (size_t axis = 0; axis < border->size(); ++axis) {
    auto& [before, after] = (*border)[axis];
    before = before + (*more)[axis].before;
    after = after + (*more)[axis].after;
  }
  return patch.Replace(second, Repad(*first, *border, patch));
}

// Null unless all that is left of the border is cropping.
const Value* Crop(const Value* data, const std::vector<Padding>& border, Patch& patch) {
  std::vector<Builder::Cut> cuts;
  for (int axis = 0; axis < data->rank(); ++axis) {
    const auto& [before, after] = border[axis];
    if (!ProvablyLessEqual(before, 0) || !ProvablyLessEqual(after, 0)) return nullptr;
    const auto cut = CutOf({data, axis, {before * -1, 1, data->dim(axis) + before + after}});
    if (!cut) return nullptr;
    cuts.push_back(*cut);
  }
  return patch.Slice(data, cuts);
}

Outcome SliceData(const Node& slice, const Node& pad, std::vector<Padding> border, Patch& patch) {
  for (const auto& [axis, range] : SlicedAxes(slice, patch.dims())) {
    if (!range || range->step != 1) return NoMatch();
    border[axis].before = border[axis].before - range->start;
    border[axis].after = range->length - pad.input(0)->dim(axis) - border[axis].before;
  }
  if (const Value* cropped = Crop(pad.input(0), border, patch))
    return patch.Replace(slice, cropped);
  if (!IsFilled(pad) || !pad.output()->has_one_use() ||
      !std::ranges::all_of(border, IsFixedBorder)) {
    return patch.Refuse("it would still take both a Pad and a Slice");
  }
  return patch.Replace(slice, Repad(pad, border, patch));
}

Outcome GatherData(const Node& gather, const Node& pad, std::vector<Padding> border, Patch& patch) {
  std::optional<Piece> piece = PieceOf(gather.output(), patch.dims());
  if (!piece || !piece->drops_axis) return NoMatch();
  piece->source = pad.input(0);
  piece->range.start = piece->range.start - std::exchange(border[piece->axis], {}).before;
  if (!std::ranges::all_of(border, &Padding::is_zero) ||
      !ProvablyLessEqual(0, piece->range.start) ||
      !ProvablyLess(piece->range.start, piece->extent())) {
    return patch.Refuse("it may read the padding");
  }
  const Value* taken = Take(patch, *piece);
  return taken != nullptr ? patch.Replace(gather, taken) : NoMatch();
}

Outcome ReachThrough(const Node& node, Patch& patch) {
  const Node* pad = node.input(0)->ProducedBy(Op::kPad);
  const auto border = pad != nullptr ? BorderOf(*pad, patch.dims()) : std::nullopt;
  if (!border) return NoMatch();
  return node.op == Op::kSlice ? SliceData(node, *pad, *border, patch)
                               : GatherData(node, *pad, *border, patch);
}

}  // namespace

Rule MergePads() {
  return {"merge-pads", "Two Pads with the same constant become one", {Op::kPad}, Merge};
}

Rule SliceThroughPad() {
  return {"slice-through-pad",
          "A Slice or Gather of a Pad reads the unpadded data, or becomes a smaller Pad",
          {Op::kSlice, Op::kGather},
          ReachThrough};
}

}  // namespace onnxfold
