#pragma once

#include <algorithm>
#include <vector>

namespace onnxfold {

// As for Transpose: axis i of the result is axis permutation[i] of the source.
using Permutation = std::vector<int>;

inline bool IsIdentity(const Permutation& permutation) {
  return std::ranges::is_sorted(permutation);
}

// Works on a shape, or on anything else that has an element for each axis. On a permutation, it
// gives the one that does both in turn.
template <typename PerAxis>
PerAxis Permuted(const PerAxis& source, const Permutation& permutation) {
  PerAxis result;
  for (const int axis : permutation) result.push_back(source[axis]);
  return result;
}

inline Permutation Inverse(const Permutation& permutation) {
  Permutation inverse(permutation.size());
  for (int axis = 0; axis < std::ssize(permutation); ++axis) inverse[permutation[axis]] = axis;
  return inverse;
}

}  // namespace onnxfold
