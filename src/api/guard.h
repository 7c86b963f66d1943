// Where exceptions end. Every entry point of the library runs inside Guarded.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "onnxfold/ir/error.h"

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

// The way back, for code that calls the entry points and itself fails by throwing.
inline void ThrowIfFailed(const absl::Status& status) {
  if (!status.ok()) throw Error(status.code(), std::string(status.message()));
}

template <typename T>
T ValueOrThrow(absl::StatusOr<T> result) {
  ThrowIfFailed(result.status());
  return *std::move(result);
}

}  // namespace onnxfold
