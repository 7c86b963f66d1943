// The IR. A Model owns every Value, Node and Graph, and only it changes them, so the rest of the
// code sees them through const pointers.
//
// Three things differ from a GraphProto, and each spares every rule a special case:
//  - Edges are pointers. Names are hints that the writer makes unique, and a graph's outputs are
//    the inputs of its Return node, so any value can stand in for any other.
//  - Nodes are unordered, and constants belong to no graph.
//  - An operand that ONNX moved from an attribute to an input is an input at every opset.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "onnxfold/ir/facts.h"
#include "onnxfold/ir/op.h"

#pragma GCC visibility push(default)
namespace onnxfold {

struct Graph;
struct Node;
struct OpInfo;

// Serialized protobuf fields that the IR does not model, and the writer puts back.
using Passthrough = std::string;

// What the file says about a value's type. Only for a graph input is that more than a hint.
struct Declaration {
  // A size, a name, or neither.
  using Extent = std::variant<std::monostate, int64_t, std::string>;

  DType type = DType::kUndefined;
  std::optional<std::vector<Extent>> dims;
  std::string container_type;  // As in Facts.
  Passthrough fields;          // The whole ValueInfoProto.
};

struct Use {
  const Node* node;
  int index;
};

struct Value {
  int id = 0;
  std::string name;
  const Node* producer = nullptr;  // Null for graph inputs and constants.
  int index = 0;                   // Among the producer's outputs, or the graph's inputs.
  const Graph* graph = nullptr;    // Null for constants.
  std::vector<Use> uses;           // Those in subgraphs too, in no particular order.
  Facts facts;
  std::shared_ptr<const Declaration> declaration;  // Null if there is none.
  Passthrough tensor_fields;

  // An initializer, as opposed to a computed value that inference has merely worked out.
  bool is_constant() const { return graph == nullptr; }
  bool has_one_use() const { return uses.size() == 1; }
  // The producer, if it is this operator.
  const Node* ProducedBy(Op op) const;

  DType type() const { return facts.type; }
  bool has_rank() const { return facts.shape.has_value(); }
  // These throw Undecidable if the rank is unknown, or the axis out of range. Negative axes count
  // from the end.
  const Shape& shape() const;
  int rank() const { return static_cast<int>(shape().size()); }
  int Axis(int64_t axis) const;
  Dim dim(int64_t axis) const { return shape()[Axis(axis)]; }
  Dim size() const { return Product(shape()); }
  std::optional<Ints> static_shape() const;

  // Null unless the elements are known.
  const Tensor* tensor() const { return facts.tensor ? &*facts.tensor : nullptr; }
  // The elements, if they are known integers.
  std::optional<Ints> ints() const;
};

using Values = absl::InlinedVector<const Value*, 4>;

// `axis` counted from the front. Throws Undecidable if it is out of range.
int NormalizeAxis(int64_t axis, int rank);

struct Attribute {
  // An attribute of a type that no rule reads: the whole AttributeProto.
  struct Opaque {
    Passthrough fields;
    friend bool operator==(const Opaque&, const Opaque&) = default;
  };
  using Payload =
      std::variant<int64_t, float, std::string, Ints, std::vector<float>, std::vector<std::string>,
                   Tensor, const Graph*, std::vector<const Graph*>, Opaque>;

  std::string name;
  Payload value;
  Passthrough other_fields = {};
};

using Attributes = std::vector<Attribute>;

// `attributes` with one set, or removed.
Attributes With(Attributes attributes, Attribute attribute);
Attributes Without(Attributes attributes, std::string_view name);

struct Node {
  int id = 0;
  Op op = Op::kOther;
  std::string type;  // op_type
  std::string domain;
  const OpInfo* custom_info = nullptr;  // What the caller says of an operator of its own.
  std::string name;
  int opset = 0;  // Of the default domain.
  Values inputs;  // An omitted optional input or output is null.
  Values outputs;
  Attributes attributes;
  const Graph* graph = nullptr;
  Passthrough other_fields;
  // Orders the worklist and the written file. A new node takes that of the node it replaces.
  int position = 0;
  bool is_live = false;                   // Attached to its graph, and not erased.
  absl::InlinedVector<int, 4> use_slots;  // Where each input lists this node among its uses.

  // Null if omitted.
  const Value* input(size_t i) const { return i < inputs.size() ? inputs[i] : nullptr; }
  const Value* output(size_t i = 0) const { return i < outputs.size() ? outputs[i] : nullptr; }
  int input_count() const { return static_cast<int>(inputs.size()); }
  int output_count() const { return static_cast<int>(outputs.size()); }
  bool IsOutputUsed(size_t i) const { return output(i) != nullptr && !output(i)->uses.empty(); }

  // Null if the attribute is absent, or of another type.
  template <typename T>
  const T* Find(std::string_view attribute) const {
    for (const Attribute& candidate : attributes) {
      if (candidate.name == attribute) return std::get_if<T>(&candidate.value);
    }
    return nullptr;
  }
  int64_t Int(std::string_view attribute, int64_t fallback) const;
  bool Flag(std::string_view attribute, bool fallback = false) const;
  float Float(std::string_view attribute, float fallback) const;
  std::string_view String(std::string_view attribute, std::string_view fallback) const;
  Ints IntList(std::string_view attribute, Ints fallback = {}) const;
  // Throws Undecidable if there is no such graph.
  const Graph& Body(std::string_view attribute) const;
  std::vector<const Graph*> Subgraphs() const;

  // For messages, such as: Gather "/head/Gather_3".
  std::string Describe() const;
};

struct Graph {
  struct Input {
    const Value* value;
    // An initializer of the same name, which a caller may override.
    std::optional<Tensor> default_value = {};
  };
  struct Output {
    std::string name;
    std::shared_ptr<const Declaration> declaration = {};
    // Written under its name, but not as an output: this keeps an inner value from being rewritten.
    bool is_hidden = false;
  };
  // One whose elements no rule can read: it is sparse, or in a file whose folder is not known.
  struct OpaqueInitializer {
    const Value* value;
    Passthrough fields;  // The whole SparseTensorProto or TensorProto.
    bool is_sparse = true;
  };

  int id = 0;
  std::string name;
  const Node* owner = nullptr;  // Null for the main graph.
  std::vector<Input> inputs;
  std::vector<Output> outputs;  // One for each input of `result`.
  const Node* result = nullptr;
  std::vector<const Node*> nodes;  // Erased ones too: read them through ir/walk.h.
  std::vector<OpaqueInitializer> opaque_initializers;
  Passthrough other_fields;

  const Values& results() const { return result->inputs; }
  const Graph* parent() const { return owner != nullptr ? owner->graph : nullptr; }
  // Whether a node of this graph may use `value`, order aside.
  bool Sees(const Value& value) const;
};

}  // namespace onnxfold
#pragma GCC visibility pop
