#include "target/full_nms.h"

#include <algorithm>

#include "onnxfold/ir/walk.h"
#include "onnxfold/rewrite/match.h"
#include "ops/operands.h"
#include "ops/value_range.h"

namespace onnxfold {
namespace {

std::optional<double> TailOfConstant(const Tensor& tensor, int axis, int64_t rows) {
  const int64_t extent = tensor.dims()[axis];
  const int64_t block = ElementCount(std::span(tensor.dims()).subspan(axis + 1));
  if (rows > extent || tensor.size() == 0) return std::nullopt;
  const std::vector<double> elements = tensor.ToDoubles();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (i / block % extent >= extent - rows && elements[i] != elements.back()) return std::nullopt;
  }
  return elements.back();
}

// The number that fills the last `rows` of an axis.
std::optional<double> Tail(const Value& x, int axis, int64_t rows, DimPool& dims) {
  if (x.tensor() != nullptr) return TailOfConstant(*x.tensor(), axis, rows);
  if (const Node* concat = x.ProducedBy(Op::kConcat); concat && AxisOf(*concat) == axis) {
    const Value* last = concat->inputs.back();
    if (ProvablyLessEqual(rows, last->dim(axis))) return SplatOf(last);
  }
  if (const Node* pad = x.ProducedBy(Op::kPad);
      pad != nullptr && pad->String("mode", "constant") == "constant" &&
      ProvablyLessEqual(rows, PaddingOf(*pad, dims)[axis].after)) {
    return pad->input(2) != nullptr ? SplatOf(pad->input(2)) : 0;
  }
  if (x.producer != nullptr && IsReshaping(x.producer->op)) {
    const Value& source = *x.producer->input(0);
    const auto block = [](const Value& y, int first) {
      return Product(std::span(y.shape()).subspan(first));
    };
    for (int same = 0; same < source.rank(); ++same) {
      if (source.dim(same) == x.dim(axis) && block(source, same) == block(x, axis)) {
        return Tail(source, same, rows, dims);
      }
    }
  }
  return std::nullopt;
}

std::optional<int64_t> CertainRows(const Node& nms, DimPool& dims) {
  if (nms.input(2) == nullptr || nms.input(4) == nullptr) return std::nullopt;
  const std::optional<Ints> limit = nms.input(2)->ints();
  if (!limit || limit->size() != 1 || limit->front() < 1) return std::nullopt;
  const Value& scores = *nms.input(1);
  const std::optional<double> score = Tail(scores, 2, limit->front(), dims);
  if (Tail(*nms.input(0), 1, limit->front(), dims) != 0 || !score ||
      !(*score > ValueRange(*nms.input(4)).hi)) {
    return std::nullopt;
  }
  return (scores.dim(0) * scores.dim(1) * limit->front()).constant();
}

bool ReadsOnly(const Use& use, int64_t rows) {
  if (use.node->op != Op::kGather || use.index != 0 || AxisOf(*use.node) != 0) return false;
  const Interval indices = ValueRange(*use.node->input(1)).ToInterval();
  return indices.lo >= 0 && indices.hi < rows;
}

}  // namespace

void DeclareFullNms(Model& model) {
  for (const Node* node : SortedNodesWithSubgraphs(model.graph())) {
    if (node->op != Op::kNonMaxSuppression) continue;
    try {
      const std::optional<int64_t> rows = CertainRows(*node, model.dims());
      if (rows && std::ranges::all_of(node->output()->uses,
                                      [&](const Use& use) { return ReadsOnly(use, *rows); })) {
        model.Edit(*node->output()).facts.shape = Shape{*rows, 3};
      }
    } catch (const Undecidable&) {  // NOLINT(bugprone-empty-catch): then its rows stay unknown.
    }
  }
}

}  // namespace onnxfold
