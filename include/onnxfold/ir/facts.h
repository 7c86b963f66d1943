#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onnxfold/dim/dim.h"
#include "onnxfold/ir/dtype.h"
#include "onnxfold/ir/tensor.h"

#pragma GCC visibility push(default)
namespace onnxfold {

// What holds for a value on every run on which the original model succeeds.
struct Facts {
  // Undefined if unknown, and for what is not a tensor.
  DType type = DType::kUndefined;
  // Absent if the rank is unknown.
  std::optional<Shape> shape = {};
  // The elements of a small integer tensor, where they are expressions and not all constant.
  std::optional<std::vector<Dim>> contents = {};
  // Set for every constant, and for a small computed value that is the same on every run.
  std::optional<Tensor> tensor = {};
  // The serialized TypeProto of a sequence, map, optional or sparse tensor.
  std::string container_type = {};
  // False if constants and the shapes of the model's inputs alone decide the elements.
  bool is_data_dependent = true;

  static Facts Of(const Tensor& tensor) {
    return {.type = tensor.type(),
            .shape = Shape(tensor.dims().begin(), tensor.dims().end()),
            .tensor = tensor,
            .is_data_dependent = false};
  }

  friend bool operator==(const Facts&, const Facts&) = default;
};

// The dims as numbers, if they are all constant.
inline std::optional<Ints> ConstantDims(std::span<const Dim> dims) {
  Ints constants;
  constants.reserve(dims.size());
  for (const Dim dim : dims) {
    if (!dim.is_constant()) return std::nullopt;
    constants.push_back(dim.constant());
  }
  return constants;
}

}  // namespace onnxfold
#pragma GCC visibility pop
