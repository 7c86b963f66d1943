// Where no two axes of a node can be merged, it is done in steps that each leave more axes alone.
#include <algorithm>

#include "onnxfold/ops/op_info.h"
#include "ops/operands.h"
#include "passes/layout/permutation.h"
#include "passes/legalize/legalize.h"

namespace onnxfold {
namespace {

using Step = absl::FunctionRef<const Value*(const Value*, const std::vector<int>&)>;

const Value* InTwoSteps(const Value* x, const std::vector<int>& items, Step step) {
  Require(items.size() > 1);
  const auto middle = items.begin() + std::ssize(items) / 2;
  return step(step(x, {items.begin(), middle}), {middle, items.end()});
}

std::vector<int> AxesWhere(int rank, absl::FunctionRef<bool(int)> holds) {
  std::vector<int> axes = AxesBetween(0, rank);
  std::erase_if(axes, std::not_fn(holds));
  return axes;
}

Values SliceInSteps(Mending& m) {
  Values operands = m.node.inputs;
  operands.resize(5);
  const std::vector<int> entries = AxesBetween(0, static_cast<int>(m.in(1)->size().constant()));
  if (operands[3] == nullptr) operands[3] = m.b.Cast(m.b.IntList(entries), m.in(1)->type());
  return {InTwoSteps(m.in(), entries, [&](const Value* x, const std::vector<int>& chosen) {
    Values inputs = {x};
    for (const Value* operand : std::span(operands).subspan(1)) {
      inputs.push_back(operand != nullptr ? m.b.Gather(operand, m.b.IntList(chosen)) : nullptr);
    }
    return m.Apply(Op::kSlice, inputs);
  })};
}

Values PadInSteps(Mending& m) {
  const std::vector<Padding> padding = PaddingOf(m.node, m.b.dims());
  const size_t rank = padding.size();
  const auto padded = AxesWhere(m.in()->rank(), [&](int axis) { return !padding[axis].is_zero(); });
  return {InTwoSteps(m.in(), padded, [&](const Value* x, const std::vector<int>& axes) {
    std::vector<Dim> pads(2 * rank);
    for (const int axis : axes) {
      pads[axis] = padding[axis].before;
      pads[rank + axis] = padding[axis].after;
    }
    return m.b.Clone(m.node, {x, m.List(pads), m.node.input(2)}).output();
  })};
}

// Applies an operator whose list has `numbers` for some axes, and 1 for the others.
const Value* RepeatInSteps(Mending& m, const Value* x, std::span<const Dim> numbers) {
  const auto repeated = AxesWhere(x->rank(), [&](int axis) { return numbers[axis] != 1; });
  return InTwoSteps(x, repeated, [&](const Value* source, const std::vector<int>& axes) {
    Shape list(numbers.size(), 1);
    for (const int axis : axes) list[axis] = numbers[axis];
    return m.Apply(m.node.op, {source, m.List(list)});
  });
}

Values TileInSteps(Mending& m) {
  Require(m.node.output()->has_rank());
  return {RepeatInSteps(m, m.in(), Signature(m.node, m.b.dims()).Contents(1))};
}

Values ExpandInSteps(Mending& m) {
  Shape shape = m.out_shape();
  if (const int missing = m.node.output()->rank() - m.in()->rank(); missing > 0) {
    return {m.Expanded(m.b.Unsqueeze(m.in(), AxesBetween(0, missing)), shape)};
  }
  for (int axis = 0; axis < m.in()->rank(); ++axis) {
    if (shape[axis] == m.in()->dim(axis)) shape[axis] = 1;
  }
  return {RepeatInSteps(m, m.in(), shape)};
}

Values ReduceInSteps(Mending& m) {
  const bool rounds = m.node.op == Op::kReduceMean || m.node.op == Op::kReduceL2 ||
                      m.node.op == Op::kReduceLogSumExp;
  Require(!rounds || IsFloat(m.in()->type()));  // Integers would be truncated in each step.
  const Value* reduced =
      InTwoSteps(m.in(), ReducedAxes(m.node), [&](const Value* x, const std::vector<int>& axes) {
        return m.b.Reduce(m.node.op, x, axes, /*keep_dims=*/true);
      });
  return {m.Reshaped(reduced, m.out_shape())};
}

// Once the axes that stay together are merged.
int MergedRank(const Permutation& permutation) {
  int rank = 1;
  for (size_t i = 1; i < permutation.size(); ++i) {
    if (permutation[i] != permutation[i - 1] + 1) ++rank;
  }
  return rank;
}

// The longest step towards `wanted` that has a low enough rank.
Permutation NextStep(const Permutation& wanted, int max_rank) {
  const int rank = static_cast<int>(wanted.size());
  for (int placed = rank; placed > 0; --placed) {
    Permutation step(wanted.begin(), wanted.begin() + placed);
    for (int axis = 0; axis < rank; ++axis) {
      if (std::ranges::count(step, axis) == 0) step.push_back(axis);
    }
    if (!IsIdentity(step) && MergedRank(step) <= max_rank) return step;
  }
  // Rotating the axes from the first misplaced one on takes only three.
  Permutation step = AxesBetween(0, rank);
  const auto [misplaced, needed] = std::ranges::mismatch(step, wanted);
  std::rotate(misplaced, step.begin() + *needed, step.end());
  if (MergedRank(step) > max_rank) throw Unmendable("no steps have so low a rank");
  return step;
}

Values TransposeInSteps(Mending& m) {
  Permutation wanted = PermutationOf(m.node);
  Require(MergedRank(wanted) > m.max_rank());
  const Value* x = m.in();
  while (!IsIdentity(wanted)) {
    const Permutation step = NextStep(wanted, m.max_rank());
    x = m.b.Transpose(x, step);
    wanted = Permuted(Inverse(step), wanted);
  }
  return {x};
}

// Operands that are repeated along every other axis leave nothing to merge.
Values WithExpandedOperands(Mending& m) {
  const bool is_product = m.node.op == Op::kMatMul;
  Require(is_product || (InfoOf(m.node) != nullptr && InfoOf(m.node)->is_elementwise));
  Values inputs = m.node.inputs;
  for (const Value*& input : inputs) {
    if (input == nullptr || input->size() == 1) continue;
    Shape shape = m.out_shape();
    if (is_product) {
      Require(input->rank() > 1);
      std::copy_n(input->shape().end() - 2, 2, shape.end() - 2);
    }
    if (shape != input->shape()) {
      input = m.Expanded(input, shape);
      Require(input->shape() == shape);
      return m.b.Clone(m.node, inputs).outputs;
    }
  }
  throw Undecidable();
}

Values FromLowerRank(Mending& m) {
  const Value* source = LowestRankSource(m.in());
  Require(source->rank() < m.in()->rank() && m.in()->rank() > m.max_rank());
  return {m.Reshaped(source, m.out_shape())};
}

Values AsListOfExtents(Mending& m) {
  const std::optional<DimList> list = DimList::Of(*m.node.output(), m.b.dims());
  Require(list && m.in()->producer != nullptr);
  return {list->is_scalar ? m.Scalar(list->elements[0]) : m.List(list->elements)};
}

Values AsFlatFill(Mending& m) {
  Require(m.node.output()->rank() > 1);
  const Node& fill = m.b.Clone(m.node, {m.List({{m.node.output()->size()}})});
  return {m.Reshaped(fill.output(), m.out_shape())};
}

// Before opset 13 they flatten their input anyway.
Values OverOneAxis(Mending& m) {
  Require(m.b.opset() < 13 && m.in()->rank() > 2);
  const std::span<const Dim> shape = m.in()->shape();
  const int axis = ReducedAxes(m.node).front();
  const Value* rows =
      m.Reshaped(m.in(), {Product(shape.first(axis)), Product(shape.subspan(axis))});
  return {m.Reshaped(m.b.Add(m.node.op, {rows}, {{"axis", 1}}), m.out_shape())};
}

Values AsFlatNonZero(Mending& m) {
  const std::span<const Dim> shape = m.in()->shape();
  Require(shape.size() > 1);
  Shape strides;
  for (size_t i = 1; i <= shape.size(); ++i) strides.push_back(Product(shape.subspan(i)));
  const auto column = [&](std::span<const Dim> dims) { return m.b.Unsqueeze(m.List(dims), {1}); };
  const Value* flat = m.Apply(Op::kNonZero, {m.Reshaped(m.in(), {Product(shape)})});
  return {m.Apply(Op::kMod, {m.Apply(Op::kDiv, {flat, column(strides)}), column(shape)})};
}

}  // namespace

Legalization LowerRank() {
  return {"lower-rank",
          "For a target, a node works on fewer axes: merged where it treats them alike, and "
          "otherwise in steps",
          {Objection::Kind::kRank},
          {{{Op::kFlatten, Op::kReshape, Op::kSqueeze, Op::kUnsqueeze}, FromLowerRank},
           {{Op::kShape, Op::kSize}, AsListOfExtents},
           {{Op::kConstantOfShape}, AsFlatFill},
           {{Op::kNonZero}, AsFlatNonZero},
           {{Op::kHardmax, Op::kLogSoftmax, Op::kSoftmax}, OverOneAxis},
           {{}, MergeAxes},
           {{Op::kSlice}, SliceInSteps},
           {{Op::kPad}, PadInSteps},
           {{Op::kTile}, TileInSteps},
           {{Op::kExpand}, ExpandInSteps},
           {{Op::kReduceL1, Op::kReduceL2, Op::kReduceLogSumExp, Op::kReduceMax, Op::kReduceMean,
             Op::kReduceMin, Op::kReduceProd, Op::kReduceSum},
            ReduceInSteps},
           {{Op::kTranspose}, TransposeInSteps},
           {{}, WithExpandedOperands}}};
}

}  // namespace onnxfold
