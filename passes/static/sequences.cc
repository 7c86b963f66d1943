// Sequences whose length, or the place at which they are read, is known only at run time. Scripted
// loops over a list, and loops that fill one, export that way. The elements become one tensor.
#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "ops/value_range.h"
#include "passes/static/preparing.h"
#include "passes/static/tensors.h"
#include "shape/infer.h"

namespace onnxfold {
namespace {

const Value* ExtentOf(Builder& b, const Value* x, int axis) {
  return b.Gather(b.Add(Op::kShape, {x}), b.Int(axis));
}

// The elements of a sequence, side by side along one axis.
struct Pieces {
  const Value* joined;
  int axis;
  const Value* sizes;  // One for each, or a scalar for all but a shorter last one.
};

Pieces PiecesOfList(Builder& b, const Node& construct) {
  const Value& first = *construct.input(0);
  std::optional<int> axis;
  for (const Value* element : construct.inputs) {
    Require(element->rank() == first.rank() && first.rank() > 0);
    for (int i = 0; i < first.rank(); ++i) {
      if (element->dim(i) == first.dim(i)) continue;
      Require(axis.value_or(i) == i);
      axis = i;
    }
  }
  Values sizes;
  for (const Value* element : construct.inputs) {
    sizes.push_back(b.Unsqueeze(ExtentOf(b, element, axis.value_or(0)), {0}));
  }
  return {b.Concat(construct.inputs, axis.value_or(0)), axis.value_or(0), b.Concat(sizes, 0)};
}

Pieces PiecesOf(Builder& b, const Value& sequence) {
  if (const Node* construct = sequence.ProducedBy(Op::kSequenceConstruct))
    return PiecesOfList(b, *construct);
  const Node* split = sequence.ProducedBy(Op::kSplitToSequence);
  if (split == nullptr) throw Undecidable();
  return {split->input(0), AxisOf(*split),
          split->input(1) != nullptr ? b.Cast(split->input(1), DType::kInt64) : b.Int(1)};
}

Outcome Index(const Node& read, Patch& b) {
  const auto [joined, axis, sizes] = PiecesOf(b, *read.input(0));
  const Value* extent = ExtentOf(b, joined, axis);
  const Value* length = sizes->rank() == 0 ? StepsWithin(b, extent, sizes) : ExtentOf(b, sizes, 0);
  if (read.op == Op::kSequenceLength) return b.Replace(read, length);

  const Value* position = FromFront(b, AsScalar(b, read.input(1)), length);
  const Node& source = *read.input(0)->producer;
  if (!source.Flag("keepdims", true)) {
    // PyTorch's unbind gives the size 1, and means what ONNX Runtime does: the axis goes.
    if (sizes->rank() > 0 || sizes->ints() != Ints{1})
      return b.Refuse("runtimes differ on keepdims=0 beside sizes");
    return b.Replace(read, b.Gather(joined, position, axis));
  }
  const Value* start = Times(b, position, sizes);
  const Value* size = sizes;
  if (sizes->rank() > 0) {
    size = b.Gather(sizes, position);
    start = b.Add(Op::kSub, {b.Gather(b.Add(Op::kCumSum, {sizes, b.Int(0)}), position), size});
    if (!ValueRange(*size).ToInterval().has_upper()) size = b.Min(size, extent);
  } else if (sizes->ints() != Ints{1}) {
    size = b.Min(size, b.Add(Op::kSub, {extent, start}));
  }
  const Value* rows = Plus(b, start, b.Add(Op::kRange, {b.Int(0), size, b.Int(1)}));
  return b.Replace(read, b.Gather(joined, rows, axis));
}

// The values that hold one list at its various stages, if all that happens to it is that elements
// are appended and that it is concatenated as `concat` does.
class GrowingList {
 public:
  explicit GrowingList(const Node& concat) : concat_(&concat) {
    Reach(concat.input(0));
    for (size_t next = 0; next < stages_.size();) {  // Following a stage adds more.
      const Value& stage = *stages_[next++];
      FollowSource(stage);
      for (const Use& use : stage.uses) FollowUse(use);
    }
    Require(!elements_.empty() && IsNumeric(elements_[0]->type()));
    const bool stacks = concat.Flag("new_axis");
    axis_ = NormalizeAxis(concat.Int("axis", 0), elements_[0]->rank() + (stacks ? 1 : 0));
    Shape shape = elements_[0]->shape();
    if (stacks) shape.insert(shape.begin() + axis_, 0);
    shape[axis_] = 0;
    for (const Dim extent : shape) empty_dims_.push_back(extent.constant());
  }

  // Each stage becomes the concatenation of its elements.
  void Join(Model& model) const {
    for (const Node* node : nodes_) {
      Builder b(model, *node->graph, node->position);
      Values pieces;
      for (int i = 0; i < node->input_count() && node->input(i) != nullptr; ++i) {
        const bool is_stacked = i >= FirstElementOf(*node) && concat_->Flag("new_axis");
        pieces.push_back(is_stacked ? b.Unsqueeze(node->input(i), {axis_}) : node->input(i));
      }
      const Value* joined =
          pieces.empty() ? b.Constant(Tensor::FromBytes(elements_[0]->type(), empty_dims_, {}))
                         : b.Concat(pieces, axis_);
      if (joined->name.empty()) model.Edit(*joined).name = node->output()->name;
      model.ReplaceAllUses(*node->output(), joined);
      b.Attach();
      model.Erase(*node);
    }
    for (const Value* stage : stages_) model.Edit(*stage).declaration = nullptr;
    InferModel(model);
  }

 private:
  static int FirstElementOf(const Node& node) { return node.op == Op::kSequenceConstruct ? 0 : 1; }

  void Reach(const Value* stage) {
    Require(stage != nullptr);
    if (seen_.insert(stage).second) stages_.push_back(stage);
  }

  void ReachCarried(const Node& loop, int carried) {
    Require(loop.op == Op::kLoop && carried >= 0 && carried + 2 < loop.input_count());
    const Graph& body = loop.Body("body");
    Require(carried + 2 < std::ssize(body.inputs) && carried + 1 < std::ssize(body.outputs));
    for (const Value* stage : {loop.input(carried + 2), body.inputs[carried + 2].value,
                               body.results()[carried + 1], loop.output(carried)}) {
      Reach(stage);
    }
  }

  void ReachChosen(const Node& choice, int output) {
    Reach(choice.output(output));
    for (const Graph* branch : choice.Subgraphs()) {
      Require(output < std::ssize(branch->outputs));
      Reach(branch->results()[output]);
    }
  }

  void FollowSource(const Value& stage) {
    const Node* source = stage.producer;
    if (source == nullptr) {
      Require(stage.graph != nullptr && stage.graph->owner != nullptr);
      return ReachCarried(*stage.graph->owner, stage.index - 2);
    }
    if (source->op == Op::kLoop) return ReachCarried(*source, stage.index);
    if (source->op == Op::kIf) return ReachChosen(*source, stage.index);
    nodes_.push_back(source);
    const bool extends = source->op == Op::kIdentity ||
                         (source->op == Op::kSequenceInsert && source->input(2) == nullptr);
    Require(extends || source->op == Op::kSequenceEmpty || source->op == Op::kSequenceConstruct);
    if (extends) Reach(source->input(0));
    for (int i = FirstElementOf(*source); i < source->input_count(); ++i) {
      if (source->input(i) != nullptr) elements_.push_back(source->input(i));
    }
  }

  void FollowUse(const Use& use) {
    const Node& user = *use.node;
    const Node* owner = user.graph->owner;
    if (user.op == Op::kLoop) return ReachCarried(user, use.index - 2);
    if (user.op == Op::kIdentity || user.op == Op::kSequenceInsert) return Reach(user.output());
    if (user.op == Op::kReturn) {
      if (owner == nullptr) return Require(user.graph->outputs[use.index].is_hidden);
      return owner->op == Op::kIf ? ReachChosen(*owner, use.index)
                                  : ReachCarried(*owner, use.index - 1);
    }
    Require(user.op == Op::kConcatFromSequence && user.Int("axis", 0) == concat_->Int("axis", 0) &&
            user.Flag("new_axis") == concat_->Flag("new_axis"));
    nodes_.push_back(&user);
  }

  const Node* concat_;
  absl::flat_hash_set<const Value*> seen_;
  std::vector<const Value*> stages_;
  std::vector<const Node*> nodes_;  // Those that make or concatenate a stage.
  Values elements_;
  int axis_ = 0;
  Ints empty_dims_;
};

Outcome JoinEarly(const Node& concat, Patch& patch) {
  return patch.Amend([list = GrowingList(concat)](Model& model) { list.Join(model); });
}

}  // namespace

Rule IndexSequences() {
  return {"index-sequence",
          "For --static, a computed place in a split tensor or a list is read by Gather",
          {Op::kSequenceAt, Op::kSequenceLength},
          Index};
}

Rule JoinSequencesEarly() {
  return {"join-sequence-early",
          "For --static, a list that grows and is then concatenated becomes a tensor that grows",
          {Op::kConcatFromSequence},
          JoinEarly};
}

}  // namespace onnxfold
