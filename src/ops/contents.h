// The elements of small integer tensors, as dims.
#pragma once

#include <optional>
#include <vector>

#include "onnxfold/dim/pool.h"
#include "onnxfold/ir/graph.h"

namespace onnxfold {

inline constexpr int64_t kMaxContents = 64;

// Those of a constant, or of a value that inference has followed.
std::optional<std::vector<Dim>> KnownContents(const Value& value);

// The same, or else one symbol for each element. Nothing only if the value is not a small tensor of
// a known size and an index type.
std::optional<std::vector<Dim>> ContentsOf(const Value& value, DimPool& dims);

// How many elements of `mask` are not zero. All layouts and casts of one mask share this dim.
Dim CountOf(const Value& mask, DimPool& dims);

}  // namespace onnxfold
