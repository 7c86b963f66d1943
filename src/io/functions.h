#pragma once

#include "io/proto.h"

namespace onnxfold {

// Replaces each call of a model-local function by its body, and drops the functions. One that
// imports an opset other than the model's stays, and its calls are operators that we do not know.
void InlineFunctions(pb::ModelProto& model);

}  // namespace onnxfold
