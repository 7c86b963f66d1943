// NumPy's files.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "onnxfold/ir/tensor.h"

namespace onnxfold::verify {

Tensor ParseNpy(std::string_view bytes);
// Stored or deflated.
std::map<std::string, Tensor> ParseNpz(std::string_view bytes);

}  // namespace onnxfold::verify
