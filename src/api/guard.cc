#include "api/guard.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "onnxfold/dim/dim.h"

namespace onnxfold {

absl::Status StatusOfException(std::string_view subject) {
  const auto failure = [&](absl::StatusCode code, std::string_view message) {
    const bool names_subject = subject.empty() || absl::StrContains(message, subject);
    return absl::Status(
        code, names_subject ? std::string(message) : absl::StrCat(subject, ": ", message));
  };
  try {
    throw;
  } catch (const Error& error) {
    return failure(error.code(), error.what());
  } catch (const Undecidable&) {
    return failure(absl::StatusCode::kInvalidArgument,
                   "its sizes overflow, or contradict each other");
  } catch (const std::bad_alloc&) {
    return failure(absl::StatusCode::kResourceExhausted, "out of memory");
  } catch (const std::exception& error) {
    return failure(absl::StatusCode::kInternal, absl::StrCat("internal error: ", error.what()));
  } catch (...) {
    return failure(absl::StatusCode::kInternal, "a callback threw an exception");
  }
}

}  // namespace onnxfold
