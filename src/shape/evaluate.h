#pragma once

#include <optional>
#include <span>
#include <vector>

#include "onnxfold/ir/model.h"

namespace onnxfold {

// Whether the elements of every input are known.
bool HasKnownInputs(const Node& node);

// Runs the operator's kernel on such inputs, given the outputs' inferred types and shapes. Nothing
// if it has no kernel for them, or if a runtime would fail on them.
std::optional<std::vector<Tensor>> Evaluate(Model& model, const Node& node,
                                            std::span<const Facts> outputs);

// For an operator that only moves elements: where those of small integer inputs end up.
std::optional<std::vector<std::vector<Dim>>> MoveContents(Model& model, const Node& node,
                                                          std::span<const Facts> outputs);

}  // namespace onnxfold
