// Lowers the rank of a node by dropping and merging the axes that it treats alike, which its
// signature tells.
#include <algorithm>

#include "onnxfold/ops/op_info.h"
#include "ops/contents.h"
#include "ops/operands.h"
#include "passes/legalize/legalize.h"

namespace onnxfold {
namespace {

bool IsReduction(Op op) { return NameOf(op).starts_with("Reduce"); }

// The axes of input 0 that attributes or operands name. Throws Undecidable for an operator that
// gives an axis a meaning by its place, as Conv does.
std::vector<int> NamedAxes(const Node& node, DimPool& dims) {
  const Value& x = *node.input(0);
  std::vector<int> axes;
  switch (node.op) {
    case Op::kExpand:
    case Op::kMatMul:
    case Op::kPad:
    case Op::kTile:
    case Op::kTranspose:
    case Op::kTrilu:
      return axes;
    case Op::kConcat:
    case Op::kGather:
    case Op::kSplit:
      return {AxisOf(node)};
    case Op::kLayerNormalization:
    case Op::kLpNormalization:
    case Op::kRMSNormalization:
    case Op::kTopK:
      return {x.Axis(node.Int("axis", -1))};
    case Op::kDequantizeLinear:
    case Op::kQuantizeLinear:
      return node.input(1)->size() == 1 ? axes : std::vector{x.Axis(node.Int("axis", 1))};
    case Op::kCumProd:
    case Op::kCumSum:
      return NormalizeAxes(Signature(node, dims).Constants(1), x.rank());
    case Op::kSlice:
      for (const SlicedAxis& sliced : SlicedAxes(node, dims)) axes.push_back(sliced.axis);
      return axes;
    case Op::kArgMax:
    case Op::kArgMin:
    case Op::kHardmax:
    case Op::kLogSoftmax:
    case Op::kSoftmax:
      return ReducedAxes(node);
    default:
      if (IsReduction(node.op)) return ReducedAxes(node);
      Require(InfoOf(node)->is_elementwise);
      return axes;
  }
}

// The axes of a node's inputs and outputs, as merging leaves them.
class Grouping {
 public:
  struct Group {
    int link;
    Dim dim;
    int axis;  // The innermost of those that it stands for.
  };
  using Groups = std::vector<Group>;

  Grouping(const Signature& signature, std::span<const int> named) : node_(signature.node) {
    for (int i = 0; i < node_.input_count(); ++i) {
      Groups& groups = tensors_.emplace_back();
      for (int axis = 0; node_.input(i) != nullptr && axis < node_.input(i)->rank(); ++axis) {
        groups.push_back({signature.LinkOf({i, axis}), node_.input(i)->dim(axis), axis});
      }
    }
    for (int i = 0; i < node_.output_count(); ++i) {
      Groups& groups = tensors_.emplace_back();
      for (const Axis& axis : signature.output(i).axes.value_or(Axes{})) {
        groups.push_back({axis.link, axis.dim, static_cast<int>(groups.size())});
      }
    }
    for (const Link& link : signature.links()) {
      extents_.push_back(link.is_independent() ? std::optional(link.dim) : std::nullopt);
    }
    for (const int axis : named) Fix(input(0)[axis].link);
    if (node_.op == Op::kMatMul && output(0).size() > 1) {
      Fix(output(0).back().link);
      rows_ = output(0).end()[-2].link;
    }
  }

  const Groups& input(int i) const { return tensors_[i]; }
  const Groups& output(int i) const { return tensors_[node_.input_count() + i]; }
  int rank() const {
    return static_cast<int>(std::ranges::max(tensors_, {}, &Groups::size).size());
  }

  // Takes away one axis, if it can.
  bool Shrink() {
    for (int link = 0; link < std::ssize(extents_); ++link) {
      if (extents_[link] != 1 || link == rows_) continue;
      for (Groups& groups : tensors_)
        std::erase_if(groups, [&](auto& g) { return g.link == link; });
      Fix(link);
      return true;
    }
    const Groups& groups = output(0);
    for (size_t i = 1; i < groups.size(); ++i) {
      if (!CanMerge(groups[i - 1].link, groups[i].link)) continue;
      Merge(groups[i - 1].link, groups[i].link);
      return true;
    }
    return false;
  }

 private:
  void Fix(int link) {
    if (link != Axis::kUnlinked) extents_[link].reset();
  }
  bool IsFree(int link) const { return link != Axis::kUnlinked && extents_[link].has_value(); }

  // Each tensor has to hold both whole and side by side, or to be repeated along both.
  bool CanMerge(int outer, int inner) const {
    return IsFree(outer) && IsFree(inner) &&
           std::ranges::all_of(tensors_, [&](const Groups& groups) {
             const auto a = std::ranges::find(groups, outer, &Group::link);
             const auto b = std::ranges::find(groups, inner, &Group::link);
             if (b == groups.end()) return a == groups.end() || a->dim == 1;
             if (a == groups.end()) return b->dim == 1;
             return a + 1 == b && ((a->dim == 1 && b->dim == 1) ||
                                   (a->dim == extents_[outer] && b->dim == extents_[inner]));
           });
  }

  void Merge(int outer, int inner) {
    for (Groups& groups : tensors_) {
      const auto a = std::ranges::find(groups, outer, &Group::link);
      if (a == groups.end()) continue;
      if (a + 1 != groups.end() && a[1].link == inner) a[1].dim = a->dim * a[1].dim;
      groups.erase(a);
    }
    extents_[inner] = extents_[outer].value_or(1) * extents_[inner].value_or(1);
    Fix(outer);
  }

  const Node& node_;
  std::vector<Groups> tensors_;              // The inputs, and then the outputs.
  std::vector<std::optional<Dim>> extents_;  // By link. Absent for one that has to stay.
  int rows_ = Axis::kUnlinked;               // A MatMul needs them even if there is one.
};

Shape ShapeOf(const Grouping::Groups& groups) {
  Shape shape;
  for (const Grouping::Group& group : groups) shape.push_back(group.dim);
  return shape;
}

// For the operators that list something for every axis.
void RespellLists(Mending& m, const Grouping& grouping, Values& inputs, Attributes& attributes) {
  const Grouping::Groups& groups = grouping.input(0);
  std::vector<Dim> list;
  if (m.node.op == Op::kTranspose) {
    Ints permutation;
    for (const Grouping::Group& group : grouping.output(0)) {
      permutation.push_back(std::ranges::find(groups, group.link, &Grouping::Group::link) -
                            groups.begin());
    }
    attributes = With(attributes, {"perm", permutation});
  } else if (m.node.op == Op::kExpand) {
    inputs[1] = m.List(ShapeOf(grouping.output(0)));
  } else if (m.node.op == Op::kTile) {
    const std::vector<Dim> repeats = Signature(m.node, m.b.dims()).Contents(1);
    for (const Grouping::Group& group : groups) list.push_back(repeats[group.axis]);
    inputs[1] = m.List(list);
  } else if (m.node.op == Op::kPad) {
    const std::vector<Padding> padding = PaddingOf(m.node, m.b.dims());
    for (const auto side : {&Padding::before, &Padding::after}) {
      for (const Grouping::Group& group : groups) list.push_back(padding[group.axis].*side);
    }
    inputs = {inputs[0], m.List(list), m.node.input(2)};
  }
}

void RespellAxes(Mending& m, const Ints& axes, Values& inputs, Attributes& attributes) {
  const auto operand = [&](size_t input, DType type, Ints dims) {
    inputs.resize(std::max(inputs.size(), input + 1));
    inputs[input] = m.b.Constant(Tensor::FromInts(type, std::move(dims), axes));
  };
  if (m.node.op == Op::kSlice) {
    operand(3, m.in(1)->type(), {std::ssize(axes)});
  } else if (IsReduction(m.node.op)) {
    operand(1, DType::kInt64, {std::ssize(axes)});
  } else if (m.node.op == Op::kCumSum || m.node.op == Op::kCumProd) {
    operand(1, DType::kInt64, {});
  } else {
    attributes = With(attributes, {"axis", axes.front()});
  }
}

}  // namespace

Values MergeAxes(Mending& m) {
  const std::optional<Signature> signature = SignatureOf(m.node, m.b.dims());
  Require(signature && m.node.input(0) != nullptr && m.node.output() != nullptr);
  const std::vector<int> named = NamedAxes(m.node, m.b.dims());
  Grouping grouping(*signature, named);
  const int rank = grouping.rank();
  while (grouping.rank() > m.max_rank() && grouping.Shrink()) continue;
  Require(grouping.rank() < rank);

  Values inputs = m.node.inputs;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i] != nullptr && std::ssize(grouping.input(i)) != inputs[i]->rank()) {
      inputs[i] = m.Reshaped(inputs[i], ShapeOf(grouping.input(i)));
    }
  }
  Ints axes;
  for (const int axis : named) {
    const Grouping::Groups& groups = grouping.input(0);
    axes.push_back(std::ranges::find(groups, axis, &Grouping::Group::axis) - groups.begin());
  }
  Attributes attributes = m.node.attributes;
  if (axes.empty()) {
    RespellLists(m, grouping, inputs, attributes);
  } else {
    RespellAxes(m, axes, inputs, attributes);
  }
  Values results = m.b.Clone(m.node, inputs, attributes).outputs;
  for (int i = 0; i < std::ssize(results); ++i) {
    if (results[i] == nullptr) continue;
    Require(results[i]->shape() == ShapeOf(grouping.output(i)));
    results[i] = m.Reshaped(results[i], m.node.output(i)->shape());
  }
  return results;
}

}  // namespace onnxfold
