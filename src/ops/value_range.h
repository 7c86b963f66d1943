#pragma once

#include <limits>
#include <optional>

#include "onnxfold/dim/interval.h"
#include "onnxfold/ir/graph.h"

namespace onnxfold {

// Bounds on every element of a tensor that is not NaN.
struct Bounds {
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  double lo = -kInfinity;
  double hi = kInfinity;

  Interval ToInterval() const;
};

// Looks a short way up the graph, for operators such as Clip, Sigmoid and Cast.
Bounds ValueRange(const Value& value);
// The same for one element of a vector.
Bounds ElementRange(const Value& vector, int64_t index);

// The bound on an extent that is the whole part of a number up to `most`, if that is finite.
std::optional<Dim> WholePartBelow(double most);

}  // namespace onnxfold
