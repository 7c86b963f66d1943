#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "onnxfold/ir/model.h"
#include "onnxfold/options.h"

namespace onnxfold {

// Shows `evaluator` the node as a model of its own. The node's inputs must be known. Gives a tensor
// for each output, an empty one where the output is omitted.
absl::StatusOr<std::vector<Tensor>> EvaluateWith(const Evaluator& evaluator, const Model& model,
                                                 const Node& node);

}  // namespace onnxfold
