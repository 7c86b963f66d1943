// Gathers and Scatters.
#include <algorithm>
#include <array>

#include "ops/operands.h"
#include "passes/legalize/legalize.h"
#include "passes/static/tensors.h"
#include "rewrite/positions.h"

namespace onnxfold {
namespace {

using Kind = Objection::Kind;
using Extents = std::span<const Dim>;

// The indices counted from the front, in a way that shows ValueRange that they are not negative.
// There is one extent for all, or one for each coordinate along their last axis.
const Value* Wrapped(Mending& m, const Value* indices, Extents extents) {
  Builder& b = m.b;
  const bool is_wrapped = !MayBeNegative(*indices);
  if (indices->type() == DType::kInt64) indices = b.Cast(indices, m.index_type());
  if (is_wrapped) return indices;
  const DType type = indices->type();
  const Value* extent = b.Cast(extents.size() == 1 ? m.Scalar(extents[0]) : m.List(extents), type);
  // An NPU may compute a Mod in floats, and a Mod by 0 is a crash.
  if (b.opset() >= 10 && m.target.Has("Mod") && !m.target.low_precision &&
      Product(extents).range().lo > 0) {
    return m.Apply(Op::kMod, {indices, extent});
  }
  if (b.opset() < 12)
    return m.Apply(Op::kAbs, {FromFront(b, indices, b.Cast(extent, DType::kInt64))});
  const Value* zero = b.Scalar(type, 0);
  const Value* sign = m.Apply(Op::kClip, {indices, b.Scalar(type, -1), zero});
  return b.Max(m.Apply(Op::kSub, {indices, m.Apply(Op::kMul, {sign, extent})}), zero);
}

bool HasCoordinates(const Node& node) {
  return node.op == Op::kGatherND || node.op == Op::kScatterND;
}

int BatchRank(const Node& node) { return static_cast<int>(node.Int("batch_dims", 0)); }

// Of the axes that the indices address.
Extents AddressedExtents(const Mending& m) {
  const Extents shape = m.in()->shape();
  if (!HasCoordinates(m.node)) return shape.subspan(AxisOf(m.node), 1);
  const int64_t depth = m.in(1)->dim(-1).constant();
  Require(depth > 0 && m.node.output()->has_rank());
  return shape.subspan(BatchRank(m.node), depth);
}

Values WithWrappedIndices(Mending& m) {
  Values inputs = m.node.inputs;
  inputs[1] = Wrapped(m, m.in(1), AddressedExtents(m));
  if (HasCoordinates(m.node)) inputs[1] = m.b.Cast(inputs[1], DType::kInt64);
  return m.b.Clone(m.node, inputs).outputs;
}

Values WithListedIndex(Mending& m) {
  const int axis = AxisOf(m.node);
  return {m.b.Squeeze(m.b.Gather(m.in(), m.Reshaped(m.in(1), {1}), axis), {axis})};
}

const Value* Scaled(Mending& m, const Value* positions, Dim stride) {
  if (stride == 1) return positions;
  return m.Apply(Op::kMul, {positions, m.b.Cast(m.Scalar(stride), positions->type())});
}

// Adds what the place of an index contributes, along each of these axes of the data.
const Value* PlusPlaces(Mending& m, const Value* flat, const std::vector<int>& axes, Extents data) {
  for (const int axis : axes) {
    const Dim count = flat->dim(axis);
    if (count == 1) continue;
    const Value* places = m.b.Cast(PositionsBelow(m.b, m.Scalar(count)), m.index_type());
    places = Scaled(m, places, Product(data.subspan(axis + 1)));
    flat = m.Apply(Op::kAdd, {flat, m.b.Unsqueeze(places, AxesBetween(1, flat->rank() - axis))});
  }
  return flat;
}

// The data with its addressed axes, and those in front, as one. Positions along that axis.
struct FlatIndexing {
  const Value* data;
  const Value* positions;
};

FlatIndexing FlattenCoordinates(Mending& m) {
  const Extents addressed = AddressedExtents(m);
  const Extents shape = m.in()->shape();
  const Extents leading = shape.first(BatchRank(m.node) + addressed.size());
  const Value* coordinates = m.b.Cast(Wrapped(m, m.in(1), addressed), m.index_type());
  const int last = coordinates->rank() - 1;
  Shape strides;
  for (size_t i = 1; i <= addressed.size(); ++i) strides.push_back(Product(addressed.subspan(i)));
  const Value* flat =
      addressed.size() == 1
          ? m.b.Squeeze(coordinates, {last})
          : m.b.Reduce(Op::kReduceSum,
                       m.Apply(Op::kMul, {coordinates, m.b.Cast(m.List(strides), m.index_type())}),
                       {last});
  Shape rows(shape.begin() + leading.size() - 1, shape.end());
  rows[0] = Product(leading);
  return {m.Reshaped(m.in(), rows),
          PlusPlaces(m, flat, AxesBetween(0, BatchRank(m.node)), leading)};
}

FlatIndexing FlattenElements(Mending& m) {
  const Extents shape = m.in()->shape();
  const int axis = AxisOf(m.node);
  Require(m.in(1)->rank() == m.in()->rank());
  const Value* indices = m.b.Cast(Wrapped(m, m.in(1), AddressedExtents(m)), m.index_type());
  std::vector<int> others = AxesBetween(0, indices->rank());
  others.erase(others.begin() + axis);
  return {m.Reshaped(m.in(), {Product(shape)}),
          PlusPlaces(m, Scaled(m, indices, Product(shape.subspan(axis + 1))), others, shape)};
}

FlatIndexing Flatten(Mending& m) {
  return HasCoordinates(m.node) ? FlattenCoordinates(m) : FlattenElements(m);
}

Values AsFlatGather(Mending& m) {
  const auto [data, positions] = Flatten(m);
  return {m.b.Gather(data, positions)};
}

Values AsFlatScatter(Mending& m, Op op) {
  // From there, only ScatterElements leads on to a form without the reduction.
  const auto& limited = m.target.LimitsOf(NameOf(op)).attributes;
  const std::string reduction(m.node.String("reduction", "none"));
  Require(reduction == "none" || !limited.contains("reduction") ||
          limited.at("reduction").contains(reduction) ||
          (op == Op::kScatterElements && m.node.op == Op::kScatterND));
  auto [data, positions] = Flatten(m);
  Shape rows = data->shape();
  rows[0] = positions->size();
  const Value* updates = m.Reshaped(m.in(2), rows);
  Shape column(op == Op::kScatterND ? 2 : rows.size(), 1);
  column[0] = rows[0];
  positions = m.Reshaped(positions, column);
  positions =
      op == Op::kScatterND ? m.b.Cast(positions, DType::kInt64) : m.Expanded(positions, rows);
  const Value* scattered =
      m.b.Add(op, {data, positions, updates}, Without(m.node.attributes, "axis"));
  return {m.Reshaped(scattered, m.in()->shape())};
}

// Each position takes the reduction of the updates whose index equals it.
Values AsComparedPositions(Mending& m) {
  constexpr int64_t kMostComparisons = int64_t{1} << 24;
  struct Reduction {
    std::string_view name;
    Op pairwise;
    Op reduce;
    Neutral neutral;
  };
  constexpr auto kReductions = std::to_array<Reduction>({
      {"add", Op::kAdd, Op::kReduceSum, Neutral::kZero},
      {"mul", Op::kMul, Op::kReduceProd, Neutral::kOne},
  });
  const auto* how =
      std::ranges::find(kReductions, m.node.String("reduction", ""), &Reduction::name);
  const int axis = AxisOf(m.node);
  const Dim extent = m.in()->dim(axis);
  Shape covered = m.in(1)->shape();
  covered[axis] = extent;
  Require(how != kReductions.end() && covered == m.in()->shape());
  if (!ProvablyLessEqual(m.in(1)->size() * extent, kMostComparisons)) {
    throw Unmendable("comparing each index with each position may take too long");
  }
  const Value* indices = m.b.Unsqueeze(Wrapped(m, m.in(1), AddressedExtents(m)), {axis + 1});
  const Value* positions =
      m.b.Unsqueeze(m.b.Cast(PositionsBelow(m.b, m.Scalar(extent)), indices->type()),
                    AxesBetween(1, m.in()->rank() - axis));
  const Value* terms =
      m.b.Where(m.Apply(Op::kEqual, {indices, positions}), m.b.Unsqueeze(m.in(2), {axis + 1}),
                NeutralScalar(m.b, m.in()->type(), how->neutral));
  return {m.Apply(how->pairwise, {m.in(), m.b.Reduce(how->reduce, terms, {axis})})};
}

Values AsGatherOfNonZero(Mending& m) {
  const bool flattens = m.node.Find<int64_t>("axis") == nullptr;
  const Value* data = flattens ? m.b.Reshape(m.in(), {-1}) : m.in();
  const int axis = flattens ? 0 : AxisOf(m.node);
  const Value* condition = m.in(1);
  Require(condition->rank() == 1);
  if (!ProvablyLessEqual(condition->size(), data->dim(axis))) {  // ONNX Runtime ignores the rest.
    condition = m.Apply(Op::kSlice, {condition, m.b.IntList({0}), m.List({{data->dim(axis)}})});
  }
  return {m.b.Gather(data, m.b.Squeeze(m.Apply(Op::kNonZero, {condition}), {0}), axis)};
}

}  // namespace

Legalization WrapNegativeIndices() {
  return {"wrap-negative-indices",
          "For a target, indices that may be negative are counted from the front",
          {Kind::kNegativeIndices},
          {{{Op::kGather, Op::kGatherElements, Op::kGatherND, Op::kScatter, Op::kScatterElements,
             Op::kScatterND},
            WithWrappedIndices}}};
}

Legalization UnscalarIndices() {
  return {"unscalar-indices",
          "For a target, a Gather by a scalar becomes one by a list, and a Squeeze",
          {Kind::kScalarIndices},
          {{{Op::kGather}, WithListedIndex}}};
}

Legalization FlattenIndexing() {
  const std::vector scatters = {Op::kScatter, Op::kScatterElements, Op::kScatterND};
  return {"flatten-indexing",
          "For a target, GatherND, GatherElements and Compress become a Gather, and a Scatter "
          "works on flat positions",
          {Kind::kOperator, Kind::kComputedOperand, Kind::kAttribute, Kind::kRank, Kind::kType},
          {{{Op::kGatherElements, Op::kGatherND}, AsFlatGather},
           {{Op::kCompress}, AsGatherOfNonZero},
           {scatters, [](Mending& m) { return AsFlatScatter(m, Op::kScatterND); }},
           {{Op::kScatterElements}, AsComparedPositions},
           {scatters, [](Mending& m) { return AsFlatScatter(m, Op::kScatterElements); }}}};
}

}  // namespace onnxfold
