#pragma once

#include <optional>
#include <vector>

#include "ops/operands.h"

namespace onnxfold {

// If the rows of a ScatterND's `indices` list every point of a box once, in row-major order: the
// box's range along each axis that they address. A start may be negative, as an index may.
std::optional<std::vector<SliceRange>> IndexGrid(const Value& indices, DimPool& dims);

}  // namespace onnxfold
