// Reshapes on both sides of a MatMul, Gather or Concat.
#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "ops/operands.h"
#include "passes/shapes/shapes.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

// The node in front of a reshaping, if it serves nothing else.
const Node* SoleProducer(const Node& reshaping) {
  const Value* value = reshaping.input(0);
  return value->has_one_use() && value->graph == reshaping.graph ? value->producer : nullptr;
}

// Whether the node is MatMul by a matrix, perhaps of a transposed weight, plus perhaps a row.
bool IsLinearLayer(const Node& node) {
  if (node.op == Op::kMatMul) return node.input(1)->rank() == 2;
  const Value* weight = node.input(1);
  return node.op == Op::kGemm && !node.Flag("transA") && node.Float("alpha", 1) == 1 &&
         node.Float("beta", 1) == 1 && (node.input(2) == nullptr || node.input(2)->rank() <= 1) &&
         (!node.Flag("transB") || (weight->is_constant() && weight->has_one_use()));
}

Outcome AroundMatMul(const Node& node, Patch& patch) {
  const Node* layer = SoleProducer(node);
  if (layer == nullptr || !IsLinearLayer(*layer)) return NoMatch();
  const Value* rows = layer->input(0);
  const Node* before = ReshapingOf(rows);
  Shape shape = node.output()->shape();
  if (before == nullptr || shape.empty() || shape.back() != layer->output()->dim(-1))
    return NoMatch();
  shape.back() = rows->dim(-1);
  if (Product(shape) != rows->size()) return NoMatch();
  const Value* input = ReshapeTo(patch, before->input(0), shape, NonzeroProductOf(node));
  const Value* bias = layer->input(2);
  const int added = static_cast<int>(patch.nodes().size()) + (bias != nullptr ? 1 : 0);
  if (input == nullptr || added > (rows->has_one_use() ? 1 : 0)) {
    return patch.Refuse("no node would be saved");
  }
  const Value* weight = layer->input(1);
  if (layer->Flag("transB")) weight = patch.Transpose(weight, {1, 0});
  const Value* product = patch.Add(Op::kMatMul, {input, weight});
  return patch.Replace(node, bias != nullptr ? patch.Add(Op::kAdd, {product, bias}) : product);
}

Outcome OverGather(const Node& node, Patch& patch) {
  const Node* gather = SoleProducer(node);
  if (gather == nullptr || gather->op != Op::kGather) return NoMatch();
  const Value* data = gather->input(0);
  const Node* before = ReshapingOf(data);
  // Sibling Gathers are better left to become one Split.
  if (!data->has_one_use() || (before == nullptr && !data->is_constant())) return NoMatch();
  const int axis = data->Axis(gather->Int("axis", 0));
  const std::span<const Dim> had = data->shape();
  const std::span<const Dim> indices = gather->input(1)->shape();
  const std::span<const Dim> result = node.output()->shape();
  for (size_t at = 0; at + indices.size() <= result.size(); ++at) {
    const std::span<const Dim> back = result.subspan(at + indices.size());
    if (!std::ranges::equal(result.subspan(at, indices.size()), indices) ||
        Product(result.first(at)) != Product(had.first(axis)) ||
        Product(back) != Product(had.subspan(axis + 1))) {
      continue;
    }
    Shape shape(result.begin(), result.begin() + at);
    shape.push_back(had[axis]);
    shape.insert(shape.end(), back.begin(), back.end());
    const Value* reshaped = ReshapeTo(patch, before != nullptr ? before->input(0) : data, shape);
    if (reshaped == nullptr) break;
    return patch.Replace(node, patch.Gather(reshaped, gather->input(1), static_cast<int>(at)));
  }
  return patch.Refuse("the data cannot be given the new shape beforehand");
}

// The axis of a reshaping's result that is this axis of its input.
std::optional<int> AxisAfter(const Node& reshaping, int axis, DimPool& dims) {
  const std::optional<Signature> signature = SignatureOf(reshaping, dims);
  return signature ? signature->OutputAxisOf(signature->LinkOf({0, axis})) : std::nullopt;
}

// Whether joining what the inputs are reshapings of, along `axis`, keeps the order of the elements.
bool JoinsAlike(const Node& concat, int axis, DimPool& dims) {
  const int outer_axis = AxisOf(concat);
  const Node& first = *concat.input(0)->producer;
  for (const Value* input : concat.inputs) {
    const Node& reshaping = *input->producer;
    const std::span<const Dim> before = reshaping.input(0)->shape();
    if (std::ssize(before) != first.input(0)->rank() ||
        Product(before.first(axis)) != Product(std::span(input->shape()).first(outer_axis))) {
      return false;
    }
    for (int other = 0; other < std::ssize(before); ++other) {
      if (other == axis || before[other] == first.input(0)->dim(other)) continue;
      // Two extents are also equal if the Concat requires it.
      const std::optional<int> after = AxisAfter(reshaping, other, dims);
      if (!after || after == outer_axis || after != AxisAfter(first, other, dims)) return false;
    }
  }
  return true;
}

bool JoinsUnsqueezes(const Node& concat) {
  return std::ranges::all_of(
      concat.inputs, [](const Value* x) { return x->ProducedBy(Op::kUnsqueeze) != nullptr; });
}

Outcome ConcatFirst(const Node& concat, Patch& patch) {
  Values pieces;
  for (const Value* input : concat.inputs) {
    const Node* reshaping = ReshapingOf(input);
    if (reshaping == nullptr) return NoMatch();
    pieces.push_back(reshaping->input(0));
  }
  if (pieces.size() < 2 || pieces[0]->rank() == 0) return NoMatch();
  const Value* result = nullptr;
  for (int axis = pieces[0]->rank() - 1; axis >= 0 && result == nullptr; --axis) {
    if (!JoinsAlike(concat, axis, patch.dims())) continue;
    patch.KeepFirst(0);
    result = ReshapeTo(patch, patch.Concat(pieces, axis), concat.output()->shape());
  }
  if (result == nullptr)
    return patch.Refuse("no axis and constant target give this result for every size");
  if (std::ssize(patch.nodes()) > std::ranges::count_if(concat.inputs, &Value::has_one_use)) {
    return patch.Refuse("no node would be saved");
  }
  return patch.Replace(concat, result);
}

}  // namespace

Rule CancelReshapesAroundMatMul() {
  return {"reshapes-around-matmul",
          "Reshapes around a MatMul or Gemm go, since MatMul takes any leading dims",
          ReshapingOps(), AroundMatMul};
}

Rule HoistReshapeOverGather() {
  return {"reshapes-around-gather",
          "A reshape of a Gather's result merges with the reshape of its data", ReshapingOps(),
          OverGather};
}

Rule ConcatBeforeReshaping() {
  return {"concat-before-reshaping",
          "Inputs of a Concat that are all reshaped alike are joined first, and reshaped once",
          {Op::kConcat},
          [](const Node& concat, Patch& patch) {
            return JoinsUnsqueezes(concat) ? NoMatch() : ConcatFirst(concat, patch);
          }};
}

Rule ConcatBeforeUnsqueeze() {
  return {"concat-before-unsqueeze",
          "A Concat of Unsqueezes becomes a Concat and one change of shape",
          {Op::kConcat},
          [](const Node& concat, Patch& patch) {
            return JoinsUnsqueezes(concat) ? ConcatFirst(concat, patch) : NoMatch();
          }};
}

}  // namespace onnxfold
