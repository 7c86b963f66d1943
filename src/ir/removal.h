// Taking inputs and outputs away. The later ones move up.
#pragma once

#include "absl/functional/function_ref.h"
#include "onnxfold/ir/model.h"

namespace onnxfold {

// Whether nothing uses any output. A node without outputs can only be there for its side effects.
bool IsDead(const Node& node);

void RemoveInput(Model& model, const Node& node, int index);
void RemoveOutput(Model& model, const Graph& graph, int index);

// What these remove must have no uses.
void RemoveOutput(Model& model, const Node& node, int index);
void RemoveInputs(Model& model, const Graph& graph,
                  absl::FunctionRef<bool(const Graph::Input&)> should_go);

}  // namespace onnxfold
