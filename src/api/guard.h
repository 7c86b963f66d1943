// Where exceptions end. Every entry point of the library runs inside Guarded.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"

namespace onnxfold {

// For the exception that is being handled. `subject`, unless empty, names the model.
absl::Status StatusOfException(std::string_view subject);

template <typename Function>
auto Guarded(std::string_view subject, Function function) -> absl::StatusOr<decltype(function())> {
  try {
    return function();
  } catch (...) {
    return StatusOfException(subject);
  }
}

}  // namespace onnxfold
