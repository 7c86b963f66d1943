#include "tools/zoo/checks.h"

#include <onnx/checker.h>
#include <rhash.h>

#include "absl/strings/escaping.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/file.h"
#include "tools/zoo/folder.h"

namespace onnxfold::zoo {
namespace {

std::string Sha256Of(const std::filesystem::path& file) {
  rhash_library_init();
  std::string digest(rhash_get_digest_size(RHASH_SHA256), '\0');
  if (rhash_file(RHASH_SHA256, file.c_str(), reinterpret_cast<unsigned char*>(digest.data())) < 0) {
    Fail("cannot read %s: %s", file.string(), LastSystemError());
  }
  return absl::BytesToHexString(digest);
}

std::optional<std::string> CheckerComplaint(const std::filesystem::path& model, bool infers) try {
  ONNX_NAMESPACE::checker::check_model(model.string(), infers);
  return std::nullopt;
} catch (const std::exception& error) {
  return error.what();
}

}  // namespace

void CheckIdentity(const Entry& entry) {
  const std::string file = entry.file.string();
  if (is_directory(entry.file)) Fail("there is no model in %s", file);
  if (!exists(entry.file)) Fail("%s does not exist", file);
  if (SizeBehindLfsPointer(entry.file)) {
    Fail("%s is a Git LFS pointer, not the model: fetch that with git lfs pull", file);
  }
  for (const std::filesystem::path& data : entry.data) {
    if (!exists(data)) Fail("%s does not exist", data.string());
  }
  if (entry.sha256.empty()) return;
  if (const std::string digest = Sha256Of(entry.file); digest != entry.sha256) {
    Fail("its SHA-256 is %s, but the manifest has %s", digest, entry.sha256);
  }
}

void CheckValidity(const std::filesystem::path& original, const std::filesystem::path& result) {
  for (const bool infers : {true, false}) {
    const std::optional<std::string> complaint = CheckerComplaint(result, infers);
    if (!complaint) return;
    if (!CheckerComplaint(original, infers)) {
      throw Error(absl::StatusCode::kFailedPrecondition,
                  "ONNX's checker accepts the original, but not the result:\n" + *complaint);
    }
  }
}

}  // namespace onnxfold::zoo
