// Any bytes are either refused, or load as a model that can be saved and loaded again.
#include <cstdint>
#include <string>

#include "api/guard.h"
#include "io/load.h"
#include "io/save.h"
#include "tests/fuzz/verdict.h"

namespace onnxfold::fuzz {
namespace {

absl::StatusOr<std::string> LoadAndSave(std::string_view bytes) {
  return Guarded({}, [&] {
    std::string saved;
    SaveToMemory(*LoadBuffer(bytes), [&](size_t size) {
      saved.resize(size);
      return saved.data();
    });
    return saved;
  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::StatusOr<std::string> saved =
      LoadAndSave({reinterpret_cast<const char*>(data), size});
  if (!IsAccepted(saved.status())) return 0;
  if (const absl::Status again = LoadAndSave(*saved).status(); !again.ok()) {
    ReportFind("what was saved does not load", again);
  }
  return 0;
}

}  // namespace onnxfold::fuzz
