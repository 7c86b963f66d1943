#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"

namespace onnxfold {
namespace {

bool ChangesNothing(const Node& node, DimPool& dims) {
  if (node.op == Op::kConcat) return node.input_count() == 1;
  if (node.op == Op::kSplit) return node.output_count() == 1;
  const Value* data = node.input(0);
  if (!HaveSameShape(data, node.output())) return false;
  switch (node.op) {
    case Op::kTranspose:
      return std::ranges::is_sorted(PermutationOf(node));
    case Op::kPad:
      return std::ranges::all_of(PaddingOf(node, dims), &Padding::is_zero);
    case Op::kSlice:
      return std::ranges::all_of(SlicedAxes(node, dims), [&](const SlicedAxis& cut) {
        return cut.range && cut.range->IsWholeOf(data->dim(cut.axis));
      });
    default:
      const std::optional<Piece> piece = PieceOf(node.output(), dims);
      return piece && piece->is_whole();
  }
}

}  // namespace

Rule RemoveNoopLayout() {
  return {"remove-noop-layout",
          "A Slice, Gather, Split, Concat, Pad or Transpose that gives back its input goes",
          {Op::kSlice, Op::kGather, Op::kSplit, Op::kConcat, Op::kPad, Op::kTranspose},
          [](const Node& node, Patch& patch) {
            return ChangesNothing(node, patch.dims()) ? patch.Replace(node, node.input(0))
                                                      : NoMatch();
          }};
}

}  // namespace onnxfold
