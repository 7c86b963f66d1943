// Arithmetic on weights. A large result is deferred, and computed part by part as it is saved.
#pragma once

#include <optional>
#include <vector>

#include "onnxfold/ir/tensor.h"

namespace onnxfold {

// One factor for each run of `run` consecutive elements, starting over when they are used up.
struct Factors {
  std::vector<double> values;
  int64_t run = 1;
};

// Nothing if the result would overflow the type, or vanish in it.
std::optional<Tensor> ScaleWeight(const Tensor& weight, Factors factors);

// Nothing if a value is not finite in `type`.
std::optional<Tensor> EncodeFinite(DType type, Ints dims, const std::vector<double>& values);

// The tensors agree in type, and in their dims but for `axis`.
Tensor ConcatWeights(std::vector<Tensor> weights, int axis);

}  // namespace onnxfold
