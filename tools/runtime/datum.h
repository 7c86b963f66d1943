#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "onnxfold/ir/tensor.h"

namespace onnxfold {

// What a model takes or gives under one name.
struct Datum {
  enum class Kind : uint8_t {
    kTensor,
    kSequence,  // Of `items`.
    kMap,       // `items` are a tensor of keys and a tensor of values.
    kNothing,   // An optional without a value.
  };

  Tensor tensor = {};
  Kind kind = Kind::kTensor;
  std::vector<Datum> items = {};
};

using NamedData = std::map<std::string, Datum>;

}  // namespace onnxfold
