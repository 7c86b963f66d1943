#pragma once

#include <vector>

#include "onnxfold/ir/model.h"
#include "onnxfold/report.h"
#include "onnxfold/target.h"

namespace onnxfold {

// Whether the contents of the model's inputs may decide the shape. False for null.
bool IsSizedByData(const Value* value);

// What the target would refuse or get wrong in an inferred model, in graph order.
std::vector<Finding> Check(Model& model, const Target& target);

}  // namespace onnxfold
