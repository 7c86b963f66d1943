// Inside the library a failure is an exception, as it is in libonnx. The entry points in src/api
// turn it into an absl::Status.
#pragma once

#include <stdexcept>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"

#pragma GCC visibility push(default)
namespace onnxfold {

class Error : public std::runtime_error {
 public:
  Error(absl::StatusCode code, const std::string& message)
      : std::runtime_error(message), code_(code) {}

  absl::StatusCode code() const { return code_; }

 private:
  absl::StatusCode code_;
};

// The model, a file or an option is bad.
template <typename... Args>
[[noreturn]] void Fail(const absl::FormatSpec<Args...>& format, const Args&... args) {
  throw Error(absl::StatusCode::kInvalidArgument, absl::StrFormat(format, args...));
}

// onnxfold itself is at fault.
template <typename... Args>
[[noreturn]] void FailInternally(const absl::FormatSpec<Args...>& format, const Args&... args) {
  throw Error(absl::StatusCode::kInternal, "internal error: " + absl::StrFormat(format, args...));
}

}  // namespace onnxfold
#pragma GCC visibility pop
