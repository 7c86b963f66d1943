// f(x)[:k]  ->  f(x[:k])[:k]
//
// Padding costs time, so a bound flows backwards: a node of whose result only the first rows are
// read is given only those. Step by step the cut reaches the node that selected them.
#include <algorithm>

#include "onnxfold/ops/op_info.h"
#include "passes/masks/coordinates.h"
#include "passes/masks/leading_rows.h"
#include "passes/static/preparing.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

// The input that lists the extents of the result, if there is one.
std::optional<int> ExtentsOperand(const Node& node) {
  if (node.op == Op::kConstantOfShape) return 0;
  if (node.op == Op::kExpand || node.op == Op::kReshape) return 1;
  return node.op == Op::kResize && node.input(3) != nullptr ? std::optional(3) : std::nullopt;
}

class Cutter {
 public:
  Cutter(Patch& patch, const Signature& signature, int axis)
      : patch_(patch),
        node_(signature.node),
        signature_(signature),
        axis_(axis),
        inputs_(node_.inputs) {}

  bool Try() {
    const std::optional<int64_t> rows = RowsRead();
    if (!rows || ProvablyLessEqual(node_.output()->dim(axis_), *rows)) return false;
    rows_ = *rows;
    if (!CutInputs()) return false;
    const Node& clone = patch_.Clone(node_, inputs_);
    // Anything less would be tried again and again.
    if (node_.op != Op::kConcat && !ProvablyLessEqual(clone.output()->dim(axis_), rows_))
      return false;
    for (int i = 0; i < node_.output_count(); ++i) {
      if (!node_.IsOutputUsed(i)) continue;
      for (const Use& use : node_.output(i)->uses) patch_.Rewire(use, clone.output(i));
    }
    return true;
  }

 private:
  int LinkOfOutput(int output) const {
    const std::optional<Axes>& axes = signature_.output(output).axes;
    Require(axes && axis_ < std::ssize(*axes));
    return (*axes)[axis_].link;
  }

  std::optional<int64_t> RowsRead() const {
    int64_t most = 1;
    for (int i = 0; i < node_.output_count(); ++i) {
      if (!node_.IsOutputUsed(i)) continue;
      const Value& output = *node_.output(i);
      if (output.dim(axis_) != node_.output()->dim(axis_) || LinkOfOutput(i) != LinkOfOutput(0))
        return std::nullopt;
      for (const Use& use : output.uses) {
        const std::optional<int64_t> rows = LeadingRowsRead(use, axis_, patch_.dims());
        if (!rows) return std::nullopt;
        most = std::max(most, *rows);
      }
    }
    return most;
  }

  void Cut(Port port) {
    inputs_[port.input] = patch_.Slice(inputs_[port.input], {port.axis, 0, rows_});
  }

  void Lower(int input, const Value* most) { inputs_[input] = patch_.Min(inputs_[input], most); }

  // A 0 or a -1 keeps its meaning.
  void LowerExtent(int input, int from_end) {
    Ints most(inputs_[input]->size().constant(), kSliceToEnd);
    if (from_end > std::ssize(most)) return;
    most[most.size() - from_end] = rows_;
    Lower(input, patch_.IntList(most));
  }

  bool CutInputs() {
    const int from_end = node_.output()->rank() - axis_;
    if (const std::optional<int> operand = ExtentsOperand(node_)) LowerExtent(*operand, from_end);
    if (const int link = LinkOfOutput(0); link != Axis::kUnlinked)
      return CutLink(signature_.links()[link]);
    switch (node_.op) {
      case Op::kConcat:
        for (int input = 0; input < node_.input_count(); ++input) Cut({input, axis_});
        return axis_ == AxisOf(node_) && inputs_ != node_.inputs;
      case Op::kExpand:
        if (from_end <= inputs_[0]->rank()) Cut({0, inputs_[0]->rank() - from_end});
        return true;
      case Op::kRange:
        return CutRange();
      case Op::kTopK:
        Lower(1, patch_.IntList({rows_}));
        return true;
      default:
        return node_.op == Op::kConstantOfShape;
    }
  }

  bool CutLink(const Link& link) {
    if (!link.is_independent()) return false;
    for (const Port port : link.ports) {
      if (node_.op == Op::kReshape && port.axis != axis_ && MayCopy(port.axis)) return false;
      Cut(port);
    }
    return true;
  }

  bool MayCopy(int axis) const {
    const std::vector<Dim> target = signature_.Contents(1);
    return !node_.Flag("allowzero") && axis < std::ssize(target) &&
           target[axis].range().Contains(0);
  }

  bool CutRange() {
    const std::optional<Ints> start = inputs_[0]->ints();
    const std::optional<Ints> delta = inputs_[2]->ints();
    if (inputs_[0]->type() != DType::kInt64 || !start || !delta || delta->at(0) <= 0) return false;
    Lower(1, patch_.Int((Dim(delta->at(0)) * rows_ + start->at(0)).constant()));
    return true;
  }

  Patch& patch_;
  const Node& node_;
  const Signature& signature_;
  int axis_;
  Values inputs_;
  int64_t rows_ = 0;
};

// Two cuts would pass each other for ever.
bool CutsDataDependentAxis(const Signature& signature) {
  const Value& data = *signature.node.input(0);
  return std::ranges::any_of(AxesBetween(0, data.rank()), [&](int axis) {
    return data.dim(axis).is_data_dependent() && signature.LinkOf({0, axis}) == Axis::kUnlinked;
  });
}

Outcome CutEarly(const Node& node, Patch& patch) {
  const Value* output = node.output();
  if (output == nullptr || !HasDataDependentShape(*output)) return NoMatch();
  const std::optional<Signature> signature = SignatureOf(node, patch.dims());
  if (!signature || AsSelection(node, patch.dims()) || node.op == Op::kAffineGrid ||
      (node.op == Op::kSqueeze && node.input(1) == nullptr) ||
      (node.op == Op::kResize && node.Find<Ints>("axes") != nullptr) ||
      (node.op == Op::kSlice && CutsDataDependentAxis(*signature))) {
    return NoMatch();
  }
  for (int axis = 0; axis < output->rank(); ++axis) {
    if (output->dim(axis).is_data_dependent() && Cutter(patch, *signature, axis).Try())
      return Outcome::kProposed;
  }
  return NoMatch();
}

}  // namespace

Rule CutRowsEarly() {
  return {"cut-rows-early",
          "For --static, a node of whose rows only the first are read computes only those",
          {},
          CutEarly};
}

}  // namespace onnxfold
