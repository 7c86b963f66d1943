// Operators that move elements, in terms of others that do.
#include "ops/operands.h"
#include "passes/legalize/legalize.h"
#include "passes/static/tensors.h"
#include "rewrite/positions.h"

namespace onnxfold {
namespace {

Values AsTile(Mending& m) {
  const Value* x = m.b.Unsqueeze(m.in(), AxesBetween(0, m.node.output()->rank() - m.in()->rank()));
  Shape repeats = m.out_shape();
  for (int axis = 0; axis < x->rank(); ++axis) {
    Require(x->dim(axis) == repeats[axis] || x->dim(axis) == 1);
    if (x->dim(axis) != 1) repeats[axis] = 1;
  }
  return {x->rank() == 0 ? x : m.Apply(Op::kTile, {x, m.List(repeats)})};
}

Values AsExpand(Mending& m) {
  Require(m.node.output()->has_rank());
  const std::vector<Dim> repeats = Signature(m.node, m.b.dims()).Contents(1);
  Shape apart;
  Shape repeated;
  for (int axis = 0; axis < m.in()->rank(); ++axis) {
    if (repeats[axis] != 1) {
      apart.push_back(1);
      repeated.push_back(repeats[axis]);
    }
    apart.push_back(m.in()->dim(axis));
    repeated.push_back(m.in()->dim(axis));
  }
  return {m.Reshaped(m.Expanded(m.Reshaped(m.in(), apart), repeated), m.out_shape())};
}

Values AsConcats(Mending& m) {
  constexpr int64_t kMostCopies = 64;
  Require(m.node.output()->has_rank());
  const Ints repeats = Signature(m.node, m.b.dims()).Constants(1);
  const Value* x = m.in();
  for (int axis = 0; axis < x->rank(); ++axis) {
    Require(repeats[axis] > 0 && repeats[axis] <= kMostCopies);
    x = m.b.Concat(Values(repeats[axis], x), axis);
  }
  return {x};
}

Values AsExpandedFiller(Mending& m) {
  const auto* filler = m.node.Find<Tensor>("value");
  const Value* scalar =
      filler != nullptr ? m.b.Constant(filler->Reshaped({})) : m.b.Scalar(DType::kFloat, 0);
  return {m.Apply(Op::kExpand, {scalar, m.in()})};
}

Values AsTransposedBlocks(Mending& m) {
  const Shape& from = m.in()->shape();
  const Shape& to = m.out_shape();
  const Dim block = m.node.Int("blocksize", 1);
  const auto through = [&](const Shape& apart, const std::vector<int>& permutation) {
    return Values{m.Reshaped(m.b.Transpose(m.Reshaped(m.in(), apart), permutation), to)};
  };
  if (m.node.op == Op::kSpaceToDepth) {
    return through({to[0], from[1], to[2], block, to[3], block}, {0, 3, 5, 1, 2, 4});
  }
  if (m.node.String("mode", "DCR") == "DCR") {
    return through({to[0], block, block, to[1], from[2], from[3]}, {0, 3, 4, 1, 5, 2});
  }
  return through({to[0], to[1], block, block, from[2], from[3]}, {0, 1, 4, 2, 5, 3});
}

Values AsMaskedMatrix(Mending& m) {
  const auto positions = [&](int axis) { return PositionsBelow(m.b, m.Scalar(m.in()->dim(axis))); };
  const Value* diagonal = m.b.Unsqueeze(positions(-2), {1});
  if (m.node.input(1) != nullptr) diagonal = m.Apply(Op::kAdd, {diagonal, m.Reshaped(m.in(1), {})});
  const Op is_cleared = m.node.Flag("upper", true) ? Op::kLess : Op::kGreater;
  return {m.b.Where(m.Apply(is_cleared, {positions(-1), diagonal}), m.Number(0), m.in())};
}

Values AsChoiceByIndex(Mending& m) {
  const int axis = m.node.output()->Axis(m.node.Int("axis", -1));
  const Value* depth = m.Scalar(m.out_shape()[axis]);
  const Value* indices = m.b.Unsqueeze(FromFront(m.b, m.in(), depth), {axis});
  const Value* positions =
      m.b.Unsqueeze(PositionsBelow(m.b, depth), AxesBetween(1, indices->rank() - axis));
  const auto value = [&](int i) { return m.b.Gather(m.in(2), m.b.Int(i)); };
  return {m.b.Where(m.Apply(Op::kEqual, {indices, positions}), value(1), value(0))};
}

}  // namespace

std::vector<Form> LayoutForms() {
  return {
      {{Op::kExpand}, AsTile},
      {{Op::kTile}, AsExpand},
      {{Op::kTile}, AsConcats},
      {{Op::kConstantOfShape}, AsExpandedFiller},
      {{Op::kDepthToSpace, Op::kSpaceToDepth}, AsTransposedBlocks},
      {{Op::kOneHot}, AsChoiceByIndex},
      {{Op::kTrilu}, AsMaskedMatrix},
  };
}

}  // namespace onnxfold
