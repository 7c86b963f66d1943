#pragma once

#include "onnxfold/ir/model.h"
#include "onnxfold/options.h"

namespace onnxfold {

// Writes Options::input_shapes and Options::dims into the declarations of the model's inputs.
void PinInputs(Model& model, const Options& options);

}  // namespace onnxfold
