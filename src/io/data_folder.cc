#include "io/data_folder.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "io/near_miss.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

DataFolder DataFolder::Beside(const fs::path& model) {
  return DataFolder(FolderOfModel(model), model);
}

// The first two are ONNX Runtime's rule. A Hugging Face cache links each file of snapshots/REVISION
// into blobs/, and the third finds that for a model that is in memory, or is a copy.
std::vector<fs::path> DataFolder::PermittedFolders() const {
  std::error_code ignored;
  const fs::path real = fs::canonical(folder_, ignored);
  std::vector<fs::path> folders = {real, fs::canonical(model_, ignored).parent_path()};
  for (fs::path above = real.parent_path(); above.has_filename(); above = above.parent_path()) {
    if (above.filename() == "snapshots") folders.push_back(above.parent_path() / "blobs");
  }
  return folders;
}

std::shared_ptr<const InputFile> DataFolder::Open(const std::string& location,
                                                  const std::string& tensor) const {
  const auto refuse = [&](std::string_view cause) {
    Fail("the external data \"%s\" of tensor \"%s\" %s", location, tensor, cause);
  };
  if (folder_.empty()) refuse("is in no known folder: name it with --external-data-dir");
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.empty() || absl::StrContains(location, '\0')) refuse("has no valid file name");
  if (relative.is_absolute() || *relative.begin() == "..") {
    refuse("is not inside the model's folder");
  }
  const fs::path path = folder_ / relative;
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (error) {
    refuse(absl::StrFormat("is %s: %s: %s",
                           error == std::errc::permission_denied ? "unreadable" : "missing",
                           path.string(), error.message()));
  }
  if (std::ranges::none_of(PermittedFolders(), [&](auto& own) { return IsWithin(real, own); })) {
    refuse(absl::StrFormat(
        "is a link to %s, which is not inside the model's folder; to allow that, name its folder "
        "with --external-data-dir",
        real.string()));
  }
  // Opening a pipe would wait for a writer.
  if (!fs::is_regular_file(real, error)) refuse("is not a regular file");
  auto file = std::make_shared<const InputFile>(path);
  if (const auto placeholder = DescribePlaceholder(HeadOf(*file))) {
    refuse(absl::StrFormat("is %s", *placeholder));
  }
  return file;
}

bool NamesADescriptor(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  const fs::path folder = normal.parent_path();
  return folder == "/dev" || folder == "/dev/fd" ||
         (IsWithin(folder, "/proc") && folder.filename() == "fd");
}

fs::path FolderOfModel(const fs::path& path) {
  if (!NamesADescriptor(path)) return path.has_parent_path() ? path.parent_path() : ".";
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return {};
  return fs::canonical(path, ignored).parent_path();
}

}  // namespace onnxfold
