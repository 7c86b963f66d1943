#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "onnxfold/ir/model.h"

#pragma GCC visibility push(default)
namespace onnxfold {

// An end for Slice that is past every extent, and one that is in front of every element.
inline constexpr int64_t kSliceToEnd = std::numeric_limits<int64_t>::max();
inline constexpr int64_t kSliceToFront = std::numeric_limits<int64_t>::min();

// Makes nodes in one graph, and infers each at once. They stay detached until Attach, so building
// changes nothing that a rule can see. Operands are always given as inputs, whatever the opset.
class Builder {
 public:
  Builder(Model& model, const Graph& graph, int position)
      : model_(&model), graph_(&graph), position_(position) {}

  Model& model() const { return *model_; }
  const Graph& graph() const { return *graph_; }
  DimPool& dims() const { return model_->dims(); }
  int opset() const { return model_->opset; }
  void set_position(int position) { position_ = position; }

  const Node& AddNode(Op op, Values inputs, Attributes attributes, int output_count);
  const Value* Add(Op op, Values inputs, Attributes attributes = {});
  // An operator of another domain, which the model then imports. `info` must outlive the model.
  const Node& AddNode(const OpInfo& info, Values inputs, Attributes attributes, int output_count);
  const Value* Add(const OpInfo& info, Values inputs, Attributes attributes = {});
  // The same operator, with the same outputs present. Not for a node with subgraphs.
  const Node& Clone(const Node& node, Values inputs, Attributes attributes);
  const Node& Clone(const Node& node, Values inputs) {
    return Clone(node, std::move(inputs), node.attributes);
  }

  const Value* Constant(const Tensor& tensor) { return model_->Constant(tensor); }
  const Value* Scalar(DType type, double value);
  // A scalar and a vector of int64.
  const Value* Int(int64_t value);
  const Value* IntList(const Ints& values);
  const Value* IntList(std::span<const int> values) {
    return IntList(Ints(values.begin(), values.end()));
  }
  const Value* IntList(std::initializer_list<int64_t> values) { return IntList(Ints(values)); }

  // Each of these gives back `x` itself where it would change nothing.
  const Value* Cast(const Value* x, DType type);
  const Value* Reshape(const Value* x, const Ints& target);
  const Value* Squeeze(const Value* x, const std::vector<int>& axes);
  const Value* Unsqueeze(const Value* x, const std::vector<int>& axes);
  const Value* Transpose(const Value* x, const std::vector<int>& permutation);
  const Value* Concat(Values pieces, int axis);

  struct Cut {
    int axis;
    int64_t start;
    int64_t end;
    int64_t step = 1;
  };
  const Value* Slice(const Value* x, std::span<const Cut> cuts);
  const Value* Slice(const Value* x, Cut cut) { return Slice(x, {&cut, 1}); }
  const Value* Gather(const Value* x, const Value* indices, int axis = 0);
  // Over every axis if `axes` is empty.
  const Value* Reduce(Op op, const Value* x, const std::vector<int>& axes, bool keep_dims = false);

  // These also serve the types and opsets for which ONNX or ONNX Runtime lacks the operator.
  const Value* Where(const Value* condition, const Value* if_true, const Value* if_false);
  const Value* Min(const Value* a, const Value* b) { return Extreme(Op::kMin, a, b); }
  const Value* Max(const Value* a, const Value* b) { return Extreme(Op::kMax, a, b); }

  // The nodes made since the last Attach, producers first.
  const std::vector<const Node*>& nodes() const { return nodes_; }
  // Takes back the later ones, which nothing may use any more.
  void KeepFirst(size_t count) { nodes_.resize(count); }
  void Attach();

 protected:
  std::vector<const Node*>& mutable_nodes() { return nodes_; }

 private:
  const Node& Finish(const Node& node);
  const Value* Extreme(Op op, const Value* a, const Value* b);

  Model* model_;
  const Graph* graph_;
  int position_;
  std::vector<const Node*> nodes_;
};

}  // namespace onnxfold
#pragma GCC visibility pop
