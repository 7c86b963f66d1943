#pragma once

#include <optional>

#include "onnxfold/dim/pool.h"
#include "onnxfold/ir/graph.h"

namespace onnxfold {

// For a Slice or Gather that counts from the front of this axis: how many rows it can reach. It
// gives the same result if the others are missing.
std::optional<int64_t> LeadingRowsRead(const Use& use, int axis, DimPool& dims);

}  // namespace onnxfold
