// For operators that a target may well have, and handle badly.
#include <algorithm>

#include "ops/operands.h"
#include "passes/legalize/legalize.h"

namespace onnxfold {
namespace {

using Kind = Objection::Kind;

// Computing a shape is worse than what a target merely avoids.
bool IsOnlyAvoided(const Mending& m) {
  return m.node.is_live && m.target.avoids.contains(m.node.type);
}

Values AsSlices(Mending& m) {
  const std::vector<Dim> sizes = SplitSizes(m.node, m.b.dims());
  if (IsOnlyAvoided(m) && !ConstantDims(sizes)) {
    throw Unmendable("the sizes of the pieces are not constant");
  }
  const Value* axis = m.b.IntList({AxisOf(m.node)});
  Values pieces;
  Dim start = 0;
  for (const Dim size : sizes) {
    pieces.push_back(
        m.Apply(Op::kSlice, {m.in(), m.List({{start}}), m.List({{start + size}}), axis}));
    start = start + size;
  }
  return pieces;
}

Values AsReshape(Mending& m) {
  if (IsOnlyAvoided(m) && !ConstantDims(m.out_shape())) throw Unmendable("its shape is not fixed");
  return {m.ByReshape(m.in(), m.out_shape())};
}

Values WithDimsWrittenOut(Mending& m) {
  const std::optional<Ints> dims = m.node.output()->static_shape();
  if (!dims || ElementCount(*dims) == 0) throw Unmendable("its shape is not fixed");
  return {m.b.Reshape(m.in(), *dims)};
}

Values WithFullOperands(Mending& m) {
  const std::optional<Ints> dims = m.node.output()->static_shape();
  const auto is_full = [&](const Value* x) { return x->shape() == m.out_shape(); };
  Values operands = m.node.inputs;
  // Where the dims are not fixed, expanding one operand by all the others gives them.
  auto* const full = std::ranges::find_if(operands, is_full);
  if (full == operands.end() && !dims) {
    for (const Value* other : std::span(m.node.inputs).subspan(1)) {
      if (is_full(operands[0])) break;
      operands[0] = m.Apply(Op::kExpand, {operands[0], m.Apply(Op::kShape, {other})});
    }
  }
  const Value* widest = full != operands.end() ? *full : operands[0];
  const Value* shape = dims ? m.b.IntList(*dims) : m.Apply(Op::kShape, {widest});
  for (const Value*& operand : operands) {
    if (!is_full(operand)) operand = m.Apply(Op::kExpand, {operand, shape});
  }
  return m.b.Clone(m.node, operands).outputs;
}

}  // namespace

Legalization SplitToSlices() {
  return {"split-to-slices",
          "For a target that lacks or avoids Split, one Slice for each piece",
          {Kind::kOperator, Kind::kComputedOperand},
          {{{Op::kSplit}, AsSlices}}};
}

Legalization ReshapingToReshape() {
  return {"reshaping-to-reshape",
          "For a target that lacks or avoids Flatten, Squeeze or Unsqueeze, a Reshape",
          {Kind::kOperator},
          {{{Op::kFlatten, Op::kSqueeze, Op::kUnsqueeze}, AsReshape}}};
}

Legalization WriteOutDims() {
  return {"write-out-dims",
          "For a target that wants fixed shapes, a Reshape names every dim, with no -1 or 0",
          {Kind::kComputedOperand},
          {{{Op::kReshape}, WithDimsWrittenOut}}};
}

Legalization ExpandOperands() {
  return {"expand-operands",
          "Operands get one shape where the target broadcasts them wrongly",
          {Kind::kBroadcast},
          {{{}, WithFullOperands}}};
}

}  // namespace onnxfold
