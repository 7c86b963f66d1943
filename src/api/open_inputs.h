#pragma once

#include "passes/static/make_static.h"

namespace onnxfold {

// Lists the inputs that have no fixed shape, and pins them to sizes that the model accepts.
OpenInputs PinOpenInputsOnTrial(Model& model);

}  // namespace onnxfold
