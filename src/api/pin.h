#pragma once

#include "onnxfold/ir/model.h"
#include "onnxfold/options.h"

namespace onnxfold {

// The metadata that lists the axes which were pinned, as {"x": [0, 2]}. By it `verify` tells them
// from dims that were frozen by mistake.
inline constexpr const char* kPinnedAxesKey = "onnxfold.pinned_axes";

// Writes Options::input_shapes and Options::dims into the declarations of the model's inputs.
void PinInputs(Model& model, const Options& options);

}  // namespace onnxfold
