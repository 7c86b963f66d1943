#pragma once

#include <optional>

#include "onnxfold/rewrite/match.h"

namespace onnxfold {

// The one number in every element: of a splat, or of what follows from comparisons of integers
// that their ranges decide. Such a comparison need not become a constant, which for a dynamic shape
// would cost more nodes than it saves.
std::optional<double> UniformValue(const Value* value);

namespace m {

inline auto Uniform(double expected) {
  return [=](const Value* value, Mode) { return UniformValue(value) == expected; };
}

}  // namespace m
}  // namespace onnxfold
