// A NonZero whose coordinates only select data, or are only counted, is not needed.
#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_set.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/rewrite/match.h"
#include "ops/contents.h"
#include "passes/masks/coordinates.h"
#include "passes/masks/masks.h"
#include "rewrite/dim_builder.h"

namespace onnxfold {
namespace {

bool ReadsOnlyShape(const Node& node) { return node.op == Op::kShape || node.op == Op::kSize; }

struct Consumers {
  std::vector<std::pair<const Node*, Selection>> selections;
  std::vector<const Node*> measures;  // Shape and Size.
  const Node* obstacle = nullptr;     // One that needs the coordinates themselves.
};

Consumers FindConsumers(const Node& nonzero, DimPool& dims) {
  Consumers consumers;
  absl::flat_hash_set<const Node*> seen;
  std::vector<const Value*> pending = {nonzero.output()};
  for (size_t next = 0; next < pending.size(); ++next) {
    for (const Node* user : UsersOf(pending[next])) {
      if (!seen.insert(user).second) continue;
      const std::optional<Selection> selection = AsSelection(*user, dims);
      if (user->graph == nonzero.graph && ReadsOnlyShape(*user)) {
        consumers.measures.push_back(user);
      } else if (user->graph == nonzero.graph && selection && user->op != Op::kCompress &&
                 user->input(0) != pending[next]) {
        consumers.selections.emplace_back(user, *selection);
      } else if (user->graph == nonzero.graph && CoordinatesOf(user->output(), dims)) {
        pending.insert(pending.end(), user->outputs.begin(), user->outputs.end());
      } else {
        return {.obstacle = user};
      }
    }
  }
  return consumers;
}

const Value* Extent(Builder& builder, const Value* value, int axis) {
  return builder.Gather(builder.Add(Op::kShape, {value}), builder.IntList({axis}));
}

const Value* SumOf(Builder& builder, const Value* condition) {
  return builder.Reduce(Op::kReduceSum, builder.Cast(condition, DType::kInt64), {}, true);
}

// Rebuilds Shape and Size nodes from `source`, which gives dims as tensors of shape [1].
void Remeasure(Patch& patch, const std::vector<const Node*>& measures, DimBuilder::Source source) {
  DimBuilder dims(patch, std::move(source));
  for (const Node* measure : measures) {
    const std::optional<std::vector<Dim>> contents = KnownContents(*measure->output());
    if (!contents || contents->empty()) throw Undecidable();
    Values pieces;
    for (const Dim dim : *contents) {
      pieces.push_back(dim.is_constant() ? patch.IntList({dim.constant()}) : dims.Build(dim));
    }
    const Value* result = patch.Concat(pieces, 0);
    patch.Replace(*measure, measure->op == Op::kSize ? patch.Squeeze(result, {0}) : result);
  }
}

const Value* BuildCompress(Patch& patch, const Selection& selection, const Value* condition) {
  if (selection.depth > 1 && selection.depth == selection.data->rank()) {
    return patch.Add(Op::kCompress, {selection.data, condition});
  }
  return patch.Add(Op::kCompress, {FlattenCovered(patch, selection), condition},
                   {{"axis", selection.axis}});
}

std::vector<int> UnitAxes(const Selection& selection) {
  std::vector<int> axes(selection.units_before + 1 + selection.units_after);
  std::iota(axes.begin(), axes.end(), selection.axis);
  axes.erase(axes.begin() + selection.units_before);
  return axes;
}

Outcome FoldNonZero(const Node& nonzero, Patch& patch) {
  if (!CoordinatesOf(nonzero.output(), patch.dims())) return NoMatch();
  const Consumers consumers = FindConsumers(nonzero, patch.dims());
  if (consumers.obstacle != nullptr) {
    return patch.Refuse("%s needs the coordinates themselves", consumers.obstacle->Describe());
  }
  const Value* condition = FlatCondition(patch, nonzero.input(0));
  const Dim rows = nonzero.output()->dim(1);
  const Value* count = nullptr;
  for (const auto& [gather, selection] : consumers.selections) {
    patch.set_position(gather->position);
    const Value* selected = BuildCompress(patch, selection, condition);
    patch.Replace(*gather, patch.Unsqueeze(selected, UnitAxes(selection)));
    // The data may itself be computed from the count.
    const bool is_independent = std::ranges::none_of(consumers.measures, [&](const Node* measure) {
      return MayDependOn(*selection.data, *measure);
    });
    if (count == nullptr && is_independent && selected->dim(selection.axis) == rows) {
      count = Extent(patch, selected, selection.axis);
    }
  }
  if (count == nullptr) count = SumOf(patch, condition);
  Remeasure(patch, consumers.measures, [&](Dim dim) { return dim == rows ? count : nullptr; });
  return Outcome::kProposed;
}

Outcome FoldCountedCompress(const Node& compress, Patch& patch) {
  const std::vector<const Node*> users = UsersOf(compress.output());
  const bool is_only_measured = std::ranges::all_of(users, [&](const Node* user) {
    return ReadsOnlyShape(*user) && user->graph == compress.graph;
  });
  if (!is_only_measured) return NoMatch();
  const Value* data = compress.input(0);
  const Dim rows = CountOf(*compress.input(1), patch.dims());
  if (std::ranges::count(compress.output()->shape(), rows) == 0) {
    return patch.Refuse("the condition may be longer than the data");
  }
  Remeasure(patch, users, [&](Dim dim) -> const Value* {
    if (dim == rows) return SumOf(patch, compress.input(1));
    const auto* const found = std::ranges::find(data->shape(), dim);
    if (found == data->shape().end()) return nullptr;
    return Extent(patch, data, static_cast<int>(found - data->shape().begin()));
  });
  return Outcome::kProposed;
}

Outcome FoldConstantCondition(const Node& compress, Patch& patch) {
  const std::optional<Ints> condition = compress.input(1)->ints();
  const std::optional<Selection> selection = AsSelection(compress, patch.dims());
  if (!condition || !selection) return NoMatch();
  Ints chosen;
  for (int64_t i = 0; i < std::ssize(*condition); ++i) {
    if ((*condition)[i] != 0) chosen.push_back(i);
  }
  const Value* data = FlattenCovered(patch, *selection);
  if (!chosen.empty() && !ProvablyLess(chosen.back(), data->dim(selection->axis))) {
    return patch.Refuse("the condition may be longer than the data");
  }
  return patch.Replace(compress, patch.Gather(data, patch.IntList(chosen), selection->axis));
}

}  // namespace

Rule NonZeroToCompress() {
  return {"nonzero-to-compress",
          "Gathers by the coordinates of a mask become Compress, and their count a sum or a shape",
          {Op::kNonZero},
          FoldNonZero};
}

Rule CountBySum() {
  return {"count-by-sum",
          "A Compress that is only measured becomes a sum of its condition",
          {Op::kCompress},
          FoldCountedCompress};
}

Rule ConstantCompressToGather() {
  return {"constant-compress",
          "A Compress by a constant condition becomes a Gather",
          {Op::kCompress},
          FoldConstantCondition};
}

}  // namespace onnxfold
