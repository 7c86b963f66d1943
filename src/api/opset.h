#pragma once

#include <optional>
#include <string>

#include "onnxfold/ir/model.h"

namespace onnxfold {

// Raises the opset of the default domain to at least `opset`, and the IR version with it. Fails
// with kFailedPrecondition, naming each obstacle, if a node cannot keep its meaning there.
void RaiseOpset(Model& model, int opset);

// Why ONNX Runtime will not run the model at its opset, if that is so.
std::optional<std::string> RuntimeLimit(const Model& model);

}  // namespace onnxfold
