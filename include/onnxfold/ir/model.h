#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "onnxfold/dim/pool.h"
#include "onnxfold/ir/graph.h"

#pragma GCC visibility push(default)
namespace onnxfold {

class ConstantTable;
struct Target;

// Owns the IR of one model, and keeps its edges consistent. Nothing is freed before the model is,
// so pointers to erased nodes stay valid.
class Model {
 public:
  Model();
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model();

  int64_t ir_version = 0;
  int opset = 0;                            // Of the default domain.
  std::map<std::string, int> other_opsets;  // By domain.
  std::map<std::string, std::string> added_metadata;
  Passthrough other_fields;                      // Local functions and metadata are among them.
  std::shared_ptr<const InputFile> source_file;  // Null for a model from memory.
  std::vector<std::shared_ptr<const InputFile>> external_files;
  // Training graphs refer to the main graph by name and update its weights, so nothing may change.
  bool has_training_info = false;
  // The runtime that is to run the result. Null if any may.
  const Target* target = nullptr;

  const Graph& graph() const { return graphs_.front(); }
  DimPool& dims() { return dims_; }
  const Value& value(int id) const { return values_[id]; }
  // One more than the highest id.
  int value_count() const { return static_cast<int>(values_.size()); }
  int node_count() const { return static_cast<int>(nodes_.size()); }
  // The total size of the constants that are in use.
  int64_t constant_bytes() const { return constant_bytes_; }

  // For fields other than edges, which change only through the methods below.
  Value& Edit(const Value& value) { return values_[value.id]; }
  Node& Edit(const Node& node) { return nodes_[node.id]; }
  Graph& Edit(const Graph& graph) { return graphs_[graph.id]; }

  const Graph& NewGraph(std::string name);
  const Value* AddInput(const Graph& graph, std::string name, Facts facts = {});
  void AddOutput(const Graph& graph, Graph::Output output, const Value* value);
  // Keeps the outputs at these positions, in this order.
  void KeepOutputs(const Graph& graph, const std::vector<int>& positions);
  // A value that is neither computed nor an input, nor a constant that rules may read.
  const Value* NewValue(const Graph& graph, std::string name);
  // Equal tensors give the same value.
  const Value* Constant(const Tensor& tensor, std::string name = {}, Passthrough fields = {});

  // The node is detached: it is no use of its inputs, and no part of `graph`, until Attach.
  const Node& NewNode(const Graph& graph, Op op, Values inputs, Attributes attributes = {},
                      int output_count = 1);
  const Value* AddOutput(const Node& node);
  void Attach(const Node& node);
  // Erases the nodes of its subgraphs too. Returns every value that lost a use.
  std::vector<const Value*> Erase(const Node& node);
  // Moves the nodes of a graph without inputs into another, which is how a branch is inlined.
  void MoveNodes(const Graph& from, const Graph& to);

  void SetInput(const Node& node, int index, const Value* value);
  void ReplaceAllUses(const Value& old_value, const Value* new_value);

 private:
  void AddUse(Node& node, int index);
  void RemoveUse(Node& node, int index);

  DimPool dims_;
  std::deque<Value> values_;
  std::deque<Node> nodes_;
  std::deque<Graph> graphs_;
  std::unique_ptr<ConstantTable> constants_;
  int64_t constant_bytes_ = 0;
};

}  // namespace onnxfold
#pragma GCC visibility pop
