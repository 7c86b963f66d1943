#include "passes/shapes/targets.h"

#include <algorithm>

#include "onnxfold/ops/op_info.h"
#include "ops/contents.h"

namespace onnxfold {
namespace {

std::optional<int> FlattenAxis(std::span<const Dim> from, const Shape& to) {
  for (int axis = 0; to.size() == 2 && axis <= std::ssize(from); ++axis) {
    if (Product(from.first(axis)) == to[0] && Product(from.subspan(axis)) == to[1]) return axis;
  }
  return std::nullopt;
}

// The element of a target that gives an extent without -1, where 0 copies.
std::optional<int64_t> ConstantElement(const Value& data, const Shape& shape, int axis) {
  if (shape[axis].is_constant() && shape[axis] != 0) return shape[axis].constant();
  if (data.has_rank() && axis < data.rank() && data.dim(axis) == shape[axis]) return 0;
  return std::nullopt;
}

// A -1 has no meaning beside an extent of 0.
bool CanInfer(const Shape& shape, int axis, Dim nonzero) {
  for (int other = 0; other < std::ssize(shape); ++other) {
    if (other != axis && !ZeroImplies(shape[other], nonzero)) return false;
  }
  return true;
}

std::vector<Dim> SparestReshapeTarget(const Node& reshape, std::vector<Dim> target) {
  const Shape& shape = reshape.output()->shape();
  const Dim nonzero = NonzeroProductOf(reshape);
  Require(shape.size() == target.size());
  bool has_inferred = false;
  std::optional<int> hardest;
  for (int axis = 0; axis < std::ssize(target); ++axis) {
    const std::optional<int64_t> constant = ConstantElement(*reshape.input(0), shape, axis);
    if (constant && (constant != 0 || !reshape.Flag("allowzero"))) target[axis] = *constant;
    has_inferred |= !ProvablyLessEqual(0, target[axis]);
    if (!target[axis].is_constant() && CanInfer(shape, axis, nonzero) &&
        (!hardest || target[*hardest].expr()->size < target[axis].expr()->size)) {
      hardest = axis;
    }
  }
  if (hardest && !has_inferred) target[*hardest] = -1;
  return target;
}

std::vector<Dim> SparestExpandTarget(const Node& expand, std::vector<Dim> target) {
  const Value& data = *expand.input(0);
  for (int from_end = 1; from_end <= std::ssize(target); ++from_end) {
    Dim& element = target[target.size() - from_end];
    if (!element.is_constant() && from_end <= data.rank() &&
        data.dim(-from_end) == expand.output()->dim(-from_end)) {
      element = 1;
    }
  }
  return target;
}

// For a positive step.
Dim SparestSliceBound(Dim bound, Dim extent) {
  if (bound.is_constant()) return bound;
  if (ProvablyLessEqual(extent, bound)) return kSliceToEnd;
  // A negative bound counts from the end once more. Up to 2 short, that too ends at the front.
  const Dim offset = bound - extent;
  if (offset.is_constant() && (offset.constant() >= -2 || ProvablyLessEqual(0, bound))) {
    return offset;
  }
  return bound;
}

std::optional<std::vector<Dim>> SparestSliceBounds(const Node& slice, std::vector<Dim> bounds) {
  const auto operand = [&](int input) {
    return slice.input(input) != nullptr ? slice.input(input)->ints() : Ints{};
  };
  const std::optional<Ints> axes = operand(3);
  const std::optional<Ints> steps = operand(4);
  if (!axes || !steps) return std::nullopt;
  for (int i = 0; i < std::ssize(bounds); ++i) {
    if (i < std::ssize(*steps) && (*steps)[i] <= 0) continue;
    const Dim extent = slice.input(0)->dim(i < std::ssize(*axes) ? (*axes)[i] : i);
    bounds[i] = SparestSliceBound(bounds[i], extent);
  }
  return bounds;
}

}  // namespace

const Node* ReshapingOf(const Value* value) {
  const Node* node = value->producer;
  return node != nullptr && IsReshaping(node->op) && node->input(0)->has_rank() ? node : nullptr;
}

std::optional<std::vector<int>> ExtraUnitAxes(const Shape& longer, const Shape& shorter) {
  std::vector<int> axes;
  size_t next = 0;
  for (int axis = 0; axis < std::ssize(longer); ++axis) {
    if (next < shorter.size() && longer[axis] == shorter[next]) {
      ++next;
    } else if (longer[axis] == 1) {
      axes.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  return next == shorter.size() ? std::optional(axes) : std::nullopt;
}

const Value* ReshapeByConstant(Builder& builder, const Value* x, const Shape& shape, Dim nonzero) {
  Ints target;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const std::optional<int64_t> element = ConstantElement(*x, shape, axis);
    if (!element && (std::ranges::count(target, -1) > 0 || !CanInfer(shape, axis, nonzero))) {
      return nullptr;
    }
    target.push_back(element.value_or(-1));
  }
  return builder.Add(Op::kReshape, {x, builder.IntList(target)});
}

const Value* ReshapeTo(Builder& builder, const Value* x, const Shape& shape, Dim nonzero) {
  if (x->has_rank()) {
    if (const auto axes = ExtraUnitAxes(x->shape(), shape)) return builder.Squeeze(x, *axes);
    if (const auto axes = ExtraUnitAxes(shape, x->shape())) return builder.Unsqueeze(x, *axes);
    // Before opset 9, Flatten takes only floats.
    if (const std::optional<int> axis = FlattenAxis(x->shape(), shape);
        axis && builder.opset() >= 9) {
      return builder.Add(Op::kFlatten, {x}, {{"axis", *axis}});
    }
  }
  return ReshapeByConstant(builder, x, shape, nonzero);
}

std::optional<std::vector<Dim>> SparestOperand(const Use& use, DimPool& dims) {
  const Node& node = *use.node;
  const bool is_target = (node.op == Op::kReshape || node.op == Op::kExpand) && use.index == 1;
  const bool is_bound = node.op == Op::kSlice && (use.index == 1 || use.index == 2);
  if (!(is_target || is_bound) || !node.input(0)->has_rank() || !node.output()->has_rank()) {
    return std::nullopt;
  }
  std::optional<std::vector<Dim>> elements = ContentsOf(*node.input(use.index), dims);
  if (!elements) return std::nullopt;
  if (is_bound) return SparestSliceBounds(node, *std::move(elements));
  return node.op == Op::kReshape ? SparestReshapeTarget(node, *std::move(elements))
                                 : SparestExpandTarget(node, *std::move(elements));
}

}  // namespace onnxfold
