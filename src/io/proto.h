// Only src/io and the entry points that take a ModelProto may include this.
#pragma once

#include <string_view>

#include "onnx/onnx_pb.h"  // IWYU pragma: export

namespace onnxfold {

namespace pb = ::ONNX_NAMESPACE;

inline bool IsDefaultDomain(std::string_view domain) {
  return domain.empty() || domain == "ai.onnx";
}

// Calls `visit` on the tensors of a node, graph, function or model, at any depth.
template <typename Visitor>
void ForEachTensor(pb::GraphProto& graph, const Visitor& visit);

template <typename Visitor>
void ForEachTensor(pb::SparseTensorProto& sparse, const Visitor& visit) {
  if (sparse.has_values()) visit(*sparse.mutable_values());
  if (sparse.has_indices()) visit(*sparse.mutable_indices());
}

template <typename Visitor>
void ForEachTensor(pb::AttributeProto& attribute, const Visitor& visit) {
  if (attribute.has_t()) visit(*attribute.mutable_t());
  if (attribute.has_g()) ForEachTensor(*attribute.mutable_g(), visit);
  if (attribute.has_sparse_tensor()) ForEachTensor(*attribute.mutable_sparse_tensor(), visit);
  for (auto& tensor : *attribute.mutable_tensors()) visit(tensor);
  for (auto& graph : *attribute.mutable_graphs()) ForEachTensor(graph, visit);
  for (auto& sparse : *attribute.mutable_sparse_tensors()) ForEachTensor(sparse, visit);
}

template <typename Visitor>
void ForEachTensor(pb::NodeProto& node, const Visitor& visit) {
  for (auto& attribute : *node.mutable_attribute()) ForEachTensor(attribute, visit);
}

template <typename Visitor>
void ForEachTensor(pb::GraphProto& graph, const Visitor& visit) {
  for (auto& tensor : *graph.mutable_initializer()) visit(tensor);
  for (auto& sparse : *graph.mutable_sparse_initializer()) ForEachTensor(sparse, visit);
  for (auto& node : *graph.mutable_node()) ForEachTensor(node, visit);
}

template <typename Visitor>
void ForEachTensor(pb::ModelProto& model, const Visitor& visit) {
  if (model.has_graph()) ForEachTensor(*model.mutable_graph(), visit);
  for (auto& function : *model.mutable_functions()) {
    for (auto& node : *function.mutable_node()) ForEachTensor(node, visit);
    for (auto& attribute : *function.mutable_attribute_proto()) ForEachTensor(attribute, visit);
  }
  for (auto& training : *model.mutable_training_info()) {
    if (training.has_initialization()) ForEachTensor(*training.mutable_initialization(), visit);
    if (training.has_algorithm()) ForEachTensor(*training.mutable_algorithm(), visit);
  }
}

}  // namespace onnxfold
