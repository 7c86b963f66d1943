// An NMS whose result is cut to its first rows need not look for more than that in any class.
#include <algorithm>

#include "onnxfold/ops/op_info.h"
#include "passes/masks/leading_rows.h"
#include "passes/masks/masks.h"

namespace onnxfold {
namespace {

constexpr int64_t kAllRows = kSliceToEnd;
constexpr int kLongestChain = 12;

int64_t RowsRead(const Value& value, int axis, DimPool& dims, int depth);

int64_t RowsReadBy(const Use& use, int axis, DimPool& dims, int depth) {
  const Node& user = *use.node;
  if (user.op == Op::kReturn) {
    const Node* owner = user.graph->owner;
    const Value* outside =
        owner != nullptr && owner->op == Op::kIf ? owner->output(use.index) : nullptr;
    return outside != nullptr ? RowsRead(*outside, axis, dims, depth) : kAllRows;
  }
  const std::optional<Signature> signature = SignatureOf(user, dims);
  if (!signature) return kAllRows;
  const int64_t rows = LeadingRowsRead(use, axis, dims).value_or(kAllRows);
  const int link = signature->LinkOf({use.index, axis});
  if (link == Axis::kUnlinked || signature->links()[link].ports.size() > 1 ||
      !signature->links()[link].is_independent()) {
    return rows;
  }
  int64_t passed_on = 0;
  for (int i = 0; i < user.output_count(); ++i) {
    if (!user.IsOutputUsed(i)) continue;
    const std::optional<int> onward = signature->OutputAxisOf(link, i);
    passed_on =
        std::max(passed_on, onward ? RowsRead(*user.output(i), *onward, dims, depth) : kAllRows);
  }
  return std::min(rows, passed_on);
}

// How many of the first rows along `axis` can affect the model's outputs.
int64_t RowsRead(const Value& value, int axis, DimPool& dims, int depth) {
  int64_t rows = depth < kLongestChain ? 0 : kAllRows;
  for (const Use& use : value.uses) {
    if (rows != kAllRows) rows = std::max(rows, RowsReadBy(use, axis, dims, depth + 1));
  }
  return rows;
}

Outcome Limit(const Node& nms, Patch& patch) {
  const std::optional<Ints> limit = nms.input(2) != nullptr ? nms.input(2)->ints() : std::nullopt;
  if (!limit || limit->size() != 1) return NoMatch();
  const int64_t rows = RowsRead(*nms.output(), 0, patch.dims(), 0);
  if (rows == kAllRows) return patch.Refuse("all of its rows may be read");
  if (rows == 0 || rows >= limit->front()) return NoMatch();
  Values inputs = nms.inputs;
  inputs[2] = patch.IntList({rows});
  return patch.Replace(nms, patch.Clone(nms, inputs));
}

}  // namespace

Rule LimitNms() {
  return {"limit-nms",
          "A NonMaxSuppression whose result is cut to N rows stops after N",
          {Op::kNonMaxSuppression},
          Limit};
}

}  // namespace onnxfold
