// Works out the Facts of values. They are a function of the graph alone: inferring again from
// scratch gives the same, whatever rewrites led to the graph.
#pragma once

#include "onnxfold/ir/model.h"

namespace onnxfold {

// The graph inputs from their declarations, then every node.
void InferModel(Model& model);

// The node's outputs from its inputs, and from its subgraphs. Returns whether any changed.
bool InferNode(Model& model, const Node& node);

// Every node of one graph, whose inputs have their facts.
void InferGraph(Model& model, const Graph& graph);

// A new symbol for an extent about which nothing is known.
Dim UnknownExtent(Model& model, const Value& value, int axis, bool is_data_dependent);

// What the file declares, in which a dim without a size or a name is unknown and equals no other.
Facts DeclaredFacts(Model& model, const Value& value);

}  // namespace onnxfold
