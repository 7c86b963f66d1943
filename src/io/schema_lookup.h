#pragma once

#include <string>

#include "io/proto.h"
#include "io/schema.h"         // IWYU pragma: export
#include "onnx/defs/schema.h"  // IWYU pragma: export
#include "onnxfold/ir/model.h"

namespace onnxfold {

// Null if ONNX does not define the operator at the model's opset, or no longer does.
const pb::OpSchema* FindSchema(const Model& model, const std::string& domain,
                               const std::string& type);

}  // namespace onnxfold
