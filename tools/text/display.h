// Names and figures as every report for people shows them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onnxfold {

// Valid UTF-8 in which control characters and their kin are spelt out, so that a name from a model
// cannot steer a terminal, turn the text around it, or make XML ill-formed.
std::string Printable(std::string_view text);

// Such as "1.5 MB".
std::string Scaled(int64_t amount, std::string_view unit);

}  // namespace onnxfold
