// A Range as the indices of a Gather, and as the data of a Gather or Slice.
#include "onnxfold/ops/signature.h"
#include "ops/operands.h"
#include "ops/value_range.h"
#include "passes/shapes/shape_builder.h"
#include "passes/shapes/shapes.h"

namespace onnxfold {
namespace {

// An integer Range that counts upwards.
struct Progression {
  const Node* node;
  Dim start;
  Dim limit;
  int64_t step;
};

std::optional<Progression> ProgressionOf(const Value* value, DimPool& dims) {
  const Node* range = value->ProducedBy(Op::kRange);
  if (range == nullptr || !IsIndex(value->type())) return std::nullopt;
  const Signature operands(*range, dims);
  const auto operand = [&](int input) {
    const std::vector<Dim> elements = operands.Contents(input);
    Require(elements.size() == 1);
    return elements[0];
  };
  if (!operand(2).is_constant() || operand(2).constant() <= 0) return std::nullopt;
  return Progression{range, operand(0), operand(1), operand(2).constant()};
}

// Both lists, if together they take at most `budget` nodes beyond the operands of these nodes.
std::optional<Values> BuildBounds(const DimList& first, const DimList& second, int budget,
                                  const Values& operands, Patch& patch) {
  ShapeBuilder shapes(patch);
  for (const Value* operand : operands) shapes.OfferOperand(operand);
  Values bounds;
  for (const DimList& list : {first, second}) {
    bounds.push_back(shapes.BuildWithin(list, budget - static_cast<int>(patch.nodes().size())));
    if (bounds.back() == nullptr) return std::nullopt;
  }
  return bounds;
}

Outcome GatherToSlice(const Node& gather, Patch& patch) {
  const Value* data = gather.input(0);
  const std::optional<Progression> range = ProgressionOf(gather.input(1), patch.dims());
  if (!range) return NoMatch();
  if (!ProvablyLessEqual(0, range->start) || !ProvablyLessEqual(0, range->limit)) {
    return patch.Refuse("a bound may be negative, which a Slice counts from the end");
  }
  const int axis = data->Axis(gather.Int("axis", 0));
  const Dim end = ProvablyLessEqual(data->dim(axis), range->limit) ? kSliceToEnd : range->limit;
  if (range->start == 0 && end == kSliceToEnd && range->step == 1)
    return patch.Replace(gather, data);
  const std::optional<Values> bounds =
      BuildBounds({{range->start}}, {{end}}, gather.input(1)->has_one_use() ? 1 : 0,
                  range->node->inputs, patch);
  if (!bounds) return patch.Refuse("the bounds of a Slice would take more nodes than it saves");
  return patch.Replace(
      gather, patch.Add(Op::kSlice, {data, (*bounds)[0], (*bounds)[1], patch.IntList({axis}),
                                     patch.IntList({range->step})}));
}

Outcome GatherFromRange(const Node& gather, const Progression& range, Patch& patch) {
  const Value* indices = gather.input(1);
  if (range.start != 0 || range.step != 1) return NoMatch();
  if (ValueRange(*indices).lo < 0) return patch.Refuse("an index may be negative");
  return patch.Replace(gather, patch.Cast(indices, gather.output()->type()));
}

Outcome SliceOfRange(const Node& slice, const Progression& range, Patch& patch) {
  const std::vector<SlicedAxis> cuts = SlicedAxes(slice, patch.dims());
  if (cuts.size() != 1 || !cuts[0].range || cuts[0].range->step != 1) return NoMatch();
  const DType type = slice.output()->type();
  const Dim start = range.start + cuts[0].range->start * range.step;
  const Dim limit = start + cuts[0].range->length * range.step;
  Values operands = range.node->inputs;
  operands.insert(operands.end(), {slice.input(1), slice.input(2)});
  const std::optional<Values> bounds =
      BuildBounds({{start}, true, type}, {{limit}, true, type},
                  slice.input(0)->has_one_use() ? 1 : 0, operands, patch);
  if (!bounds) return patch.Refuse("the new bounds would take more nodes than it saves");
  return patch.Replace(slice,
                       patch.Add(Op::kRange, {(*bounds)[0], (*bounds)[1], range.node->input(2)}));
}

Outcome IndexInto(const Node& node, Patch& patch) {
  const std::optional<Progression> range = ProgressionOf(node.input(0), patch.dims());
  if (!range) return NoMatch();
  return node.op == Op::kGather ? GatherFromRange(node, *range, patch)
                                : SliceOfRange(node, *range, patch);
}

}  // namespace

Rule GatherByRange() {
  return {"gather-by-range",
          "A Gather whose indices are a Range becomes a Slice, or goes",
          {Op::kGather},
          GatherToSlice};
}

Rule IndexIntoRange() {
  return {"index-into-range",
          "A Slice of a Range becomes a shorter Range, and a Gather from 0, 1, 2, ... its indices",
          {Op::kGather, Op::kSlice},
          IndexInto};
}

}  // namespace onnxfold
