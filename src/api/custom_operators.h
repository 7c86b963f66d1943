#pragma once

#include <span>

#include "onnxfold/ir/model.h"
#include "onnxfold/ops/op_info.h"

namespace onnxfold {

// Points each node of one of these operators at its entry, which must outlive the model.
void DescribeOperators(Model& model, std::span<const OpInfo> operators);

}  // namespace onnxfold
