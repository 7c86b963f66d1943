// Traversals. None recurses on the depth of a graph, only on the nesting of subgraphs.
#pragma once

#include <vector>

#include "onnxfold/ir/graph.h"

#pragma GCC visibility push(default)
namespace onnxfold {

// The values of outer graphs that the node's subgraphs use, constants aside.
std::vector<const Value*> Captures(const Node& node);

// The live nodes of one graph, producers first and otherwise by position. Fails on a cycle.
std::vector<const Node*> SortedNodes(const Graph& graph);

// The same with the nodes of each subgraph in front of its owner.
std::vector<const Node*> SortedNodesWithSubgraphs(const Graph& graph);

// Whether computing `value` needs `node`. Gives true when the search gets too long to be sure.
bool MayDependOn(const Value& value, const Node& node);

}  // namespace onnxfold
#pragma GCC visibility pop
