#pragma once

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "absl/status/status.h"

namespace onnxfold::fuzz {

[[noreturn]] inline void ReportFind(std::string_view what, const absl::Status& status) {
  std::cerr << "FIND: " << what << ": " << status << '\n';
  std::abort();
}

// A model may be refused, but not with an internal error or for lack of memory.
inline bool IsAccepted(const absl::Status& status) {
  if (!status.ok() && !absl::IsInvalidArgument(status) && !absl::IsFailedPrecondition(status)) {
    ReportFind("not a refusal", status);
  }
  return status.ok();
}

}  // namespace onnxfold::fuzz
