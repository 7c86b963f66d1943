#include "passes/legalize/mending.h"

#include <limits>

#include "passes/shapes/targets.h"

namespace onnxfold {

const Value* Mending::in(int input) const {
  Require(node.input(input) != nullptr);
  return node.input(input);
}

int Mending::max_rank() const {
  return target.LimitsOf(node.type).max_rank.value_or(
      target.max_rank.value_or(std::numeric_limits<int>::max()));
}

DType Mending::index_type() const {
  return target.int64 == Target::Int64::kNone ? DType::kInt32 : DType::kInt64;
}

ShapeBuilder& Mending::Shapes() {
  if (shapes_) return *shapes_;
  ShapeBuilder& shapes = shapes_.emplace(b);
  const auto offer = [&](const Value* x, ExtentIndex::Standing standing) {
    if (!x->has_rank() || x->is_constant()) return;
    if (x->rank() <= target.max_rank.value_or(x->rank())) {
      shapes.OfferExtents(x, standing);
    } else if (x->producer == nullptr) {  // The target has to bear such an input anyway.
      shapes.OfferExtents(x, ExtentIndex::Standing::kPrivate);
    }
  };
  for (const Graph::Input& input : b.model().graph().inputs) {
    offer(input.value, ExtentIndex::Standing::kMeasured);
  }
  for (const Value* x : node.inputs) {
    if (x == nullptr) continue;
    shapes.OfferOperand(x);
    offer(x, ExtentIndex::Standing::kShared);
    while (const Node* reshaping = ReshapingOf(x)) {
      if (reshaping->op == Op::kReshape) shapes.OfferOperand(reshaping->input(1));
      offer(x = reshaping->input(0), ExtentIndex::Standing::kShared);
    }
  }
  return shapes;
}

const Value* Mending::List(std::span<const Dim> dims) {
  if (const std::optional<Ints> constants = ConstantDims(dims)) return b.IntList(*constants);
  return Shapes().Build({{dims.begin(), dims.end()}});
}

const Value* Mending::Scalar(Dim dim) {
  return dim.is_constant() ? b.Int(dim.constant()) : Shapes().Build({{dim}, /*is_scalar=*/true});
}

const Value* Mending::Reshaped(const Value* x, const Shape& shape) {
  if (const std::optional<Ints> dims = ConstantDims(shape); dims && x->tensor() != nullptr) {
    return b.Constant(x->tensor()->Reshaped(*dims));
  }
  const Value* source = LowestRankSource(x);
  if (source->shape() == shape) return source;
  if (x->shape() == shape) return x;
  const Value* reshaped = ReshapeTo(b, source, shape);
  return reshaped != nullptr ? reshaped : ByReshape(source, shape);
}

const Value* Mending::ByReshape(const Value* x, const Shape& shape) {
  if (const Value* reshaped = ReshapeByConstant(b, x, shape, 1)) return reshaped;
  const Value* list = List(shape);
  bool copies_no_other_extent = true;  // Without allowzero, a 0 does that.
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    copies_no_other_extent &=
        shape[axis].range().lo > 0 || (axis < x->rank() && ZeroImplies(shape[axis], x->dim(axis)));
  }
  if (copies_no_other_extent) return Apply(Op::kReshape, {x, list});
  if (b.opset() >= 14) return b.Add(Op::kReshape, {x, list}, {{"allowzero", 1}});
  throw Unmendable("a Reshape to extents that may be 0 needs --opset 14, or pinned inputs");
}

const Value* Mending::Expanded(const Value* x, const Shape& shape) {
  return x->facts.shape == shape ? x : Apply(Op::kExpand, {x, List(shape)});
}

const Value* LowestRankSource(const Value* x) {
  const Value* lowest = x;
  while (const Node* reshaping = ReshapingOf(x)) {
    x = reshaping->input(0);
    if (x->rank() <= lowest->rank()) lowest = x;
  }
  return lowest;
}

}  // namespace onnxfold
