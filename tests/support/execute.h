// Running models in ONNX Runtime.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/support/models.h"
#include "tools/runtime/onnxruntime.h"

namespace onnxfold {

struct Trials {
  // Inputs to use as they are, in every trial.
  NamedTensors inputs = {};
  // Sizes of named dims to use in every trial.
  std::map<std::string, int64_t> dims = {};
  // ONNX Runtime crashes on empty inputs to some operators, such as LSTM, Einsum and OneHot.
  bool tries_empty_dims = true;
};

const OnnxRuntime& Runtime();

// Seeded inputs. Symbolic dims are distinct, all 1, and 0 one at a time. Floats lie in [-2, 2] and
// integers are 0 or 1; one trial has only negative floats and false, one only positive and true.
std::vector<NamedTensors> MakeInputs(const Model& model, const Trials& trials = {});

// Empty if they have the same type, shape and values, rounding aside. NaN equals NaN.
std::string Difference(const Tensor& expected, const Tensor& actual);

// Wherever the serialized `original` runs, which must be at least once, `result` gives the same.
void ExpectSameResults(const std::string& original, const std::string& result,
                       const Trials& trials = {});

inline Tensor Floats(Ints dims, const std::vector<float>& values) {
  return Tensor::FromFloats(DType::kFloat, std::move(dims), values);
}
inline Tensor Int64s(Ints dims, const Ints& values) {
  return Tensor::FromInts(DType::kInt64, std::move(dims), values);
}

}  // namespace onnxfold
