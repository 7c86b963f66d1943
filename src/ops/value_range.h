#pragma once

#include <limits>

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

}  // namespace onnxfold
