#pragma once

#include <vector>

#include "onnxfold/ir/model.h"
#include "onnxfold/report.h"
#include "onnxfold/target.h"

namespace onnxfold {

// What the target would refuse or get wrong in an inferred model, in graph order.
std::vector<Finding> Check(Model& model, const Target& target);

}  // namespace onnxfold
