// The arithmetic, comparisons and logic of the elementwise operators, on numbers and on dims.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "onnxfold/ops/op_info.h"

namespace onnxfold {

std::vector<Tensor> ArithmeticKernel(const Call& call);

// One element of the result, of type `type`, from one element of each input.
std::optional<Dim> ApplyToDims(const Node& node, DType type,
                               std::span<const std::optional<Dim>> operands);

}  // namespace onnxfold
