#include "onnxfold/rewrite/builder.h"

#include <algorithm>

#include "onnxfold/ops/op_info.h"
#include "rewrite/availability.h"
#include "shape/infer.h"

namespace onnxfold {

const Node& Builder::Finish(const Node& node) {
  model_->Edit(node).position = position_;
  InferNode(*model_, node);
  return *nodes_.emplace_back(&node);
}

const Node& Builder::AddNode(Op op, Values inputs, Attributes attributes, int output_count) {
  return Finish(
      model_->NewNode(*graph_, op, std::move(inputs), std::move(attributes), output_count));
}

const Value* Builder::Add(Op op, Values inputs, Attributes attributes) {
  return AddNode(op, std::move(inputs), std::move(attributes), 1).output();
}

const Node& Builder::AddNode(const OpInfo& info, Values inputs, Attributes attributes,
                             int output_count) {
  Node& node = model_->Edit(
      model_->NewNode(*graph_, Op::kOther, std::move(inputs), std::move(attributes), output_count));
  node.type = info.type;
  node.domain = info.domain;
  node.custom_info = &info;
  if (!node.domain.empty()) model_->other_opsets.try_emplace(node.domain, info.domain_version);
  return Finish(node);
}

const Value* Builder::Add(const OpInfo& info, Values inputs, Attributes attributes) {
  return AddNode(info, std::move(inputs), std::move(attributes), 1).output();
}

const Node& Builder::Clone(const Node& node, Values inputs, Attributes attributes) {
  Node& clone =
      model_->Edit(model_->NewNode(*graph_, node.op, std::move(inputs), std::move(attributes), 0));
  clone.type = node.type;
  clone.domain = node.domain;
  clone.custom_info = node.custom_info;
  clone.name = node.name;
  clone.other_fields = node.other_fields;
  for (const Value* output : node.outputs) {
    if (output == nullptr) {
      clone.outputs.push_back(nullptr);
    } else {
      model_->AddOutput(clone);
    }
  }
  return Finish(clone);
}

void Builder::Attach() {
  for (const Node* node : std::exchange(nodes_, {})) model_->Attach(*node);
}

const Value* Builder::Scalar(DType type, double value) {
  return Constant(Tensor::FromDoubles(type, {}, {&value, 1}));
}

const Value* Builder::Int(int64_t value) {
  return Constant(Tensor::FromInts(DType::kInt64, {}, {&value, 1}));
}

const Value* Builder::IntList(const Ints& values) {
  return Constant(Tensor::FromInts(DType::kInt64, {std::ssize(values)}, values));
}

const Value* Builder::Cast(const Value* x, DType type) {
  if (x->type() == type) return x;
  return Add(Op::kCast, {x}, {{"to", static_cast<int64_t>(type)}});
}

const Value* Builder::Reshape(const Value* x, const Ints& target) {
  if (x->static_shape() == target || (target == Ints{-1} && x->has_rank() && x->rank() == 1)) {
    return x;
  }
  return Add(Op::kReshape, {x, IntList(target)});
}

const Value* Builder::Squeeze(const Value* x, const std::vector<int>& axes) {
  return axes.empty() ? x : Add(Op::kSqueeze, {x, IntList(axes)});
}

const Value* Builder::Unsqueeze(const Value* x, const std::vector<int>& axes) {
  return axes.empty() ? x : Add(Op::kUnsqueeze, {x, IntList(axes)});
}

const Value* Builder::Transpose(const Value* x, const std::vector<int>& permutation) {
  if (std::ranges::is_sorted(permutation)) return x;
  return Add(Op::kTranspose, {x}, {{"perm", Ints(permutation.begin(), permutation.end())}});
}

const Value* Builder::Concat(Values pieces, int axis) {
  if (pieces.size() == 1) return pieces[0];
  return Add(Op::kConcat, std::move(pieces), {{"axis", axis}});
}

const Value* Builder::Slice(const Value* x, std::span<const Cut> cuts) {
  Ints starts;
  Ints ends;
  Ints axes;
  Ints steps;
  for (const Cut& cut : cuts) {
    const bool reaches_end =
        cut.end == kSliceToEnd ||
        (x->has_rank() && ProvablyLessEqual(x->dim(cut.axis), cut.end) && cut.end >= 0);
    if (cut.start == 0 && cut.step == 1 && reaches_end) continue;
    starts.push_back(cut.start);
    ends.push_back(cut.end);
    axes.push_back(cut.axis);
    steps.push_back(cut.step);
  }
  if (axes.empty()) return x;
  const bool has_steps = std::ranges::count(steps, 1) != std::ssize(steps);
  return Add(Op::kSlice, {x, IntList(starts), IntList(ends), IntList(axes),
                          has_steps ? IntList(steps) : nullptr});
}

const Value* Builder::Gather(const Value* x, const Value* indices, int axis) {
  return Add(Op::kGather, {x, indices}, {{"axis", axis}});
}

const Value* Builder::Reduce(Op op, const Value* x, const std::vector<int>& axes, bool keep_dims) {
  return Add(op, {x, axes.empty() ? nullptr : IntList(axes)}, {{"keepdims", keep_dims ? 1 : 0}});
}

const Value* Builder::Where(const Value* condition, const Value* if_true, const Value* if_false) {
  const DType type = if_true->type();
  if (type == DType::kBool) {
    return Add(Op::kOr, {Add(Op::kAnd, {condition, if_true}),
                         Add(Op::kAnd, {Add(Op::kNot, {condition}), if_false})});
  }
  if (IsNumeric(type) && !HasKernel(Op::kWhere, type, opset())) {
    const DType wide = IsFloat(type) ? DType::kFloat : DType::kInt64;
    return Cast(Where(condition, Cast(if_true, wide), Cast(if_false, wide)), type);
  }
  return Add(Op::kWhere, {condition, if_true, if_false});
}

const Value* Builder::Extreme(Op op, const Value* a, const Value* b) {
  if (HasKernel(op, a->type(), opset())) return Add(op, {a, b});
  return Where(Add(op == Op::kMin ? Op::kLess : Op::kGreater, {a, b}), a, b);
}

}  // namespace onnxfold
