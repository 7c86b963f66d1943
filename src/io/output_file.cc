#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"
#include "io/data_folder.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

constexpr const char* kOwnDescriptors = "/proc/self/fd/";

// A file that vanishes with the process unless it is given a name. Not all file systems have them.
int OpenUnnamed([[maybe_unused]] const std::filesystem::path& folder,
                [[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
  if (access(kOwnDescriptors, X_OK) == 0) {
    return open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  }
#endif
  return -1;
}

}  // namespace

bool IsStream(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(path, ignored);
  return exists(status) && (!is_regular_file(status) || NamesADescriptor(path));
}

OutputFile::OutputFile(std::filesystem::path path, const std::filesystem::path& successor_of)
    : path_(std::move(path)), is_stream_(IsStream(path_)) {
  if (is_stream_) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) FailToWrite();
    return;
  }
  struct stat old{};
  must_sync_ = stat(successor_of.c_str(), &old) == 0;
  const mode_t mode = must_sync_ ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
  descriptor_ = OpenUnnamed(FolderOfModel(path_), mode);
  if (descriptor_ < 0) {
    TakeTemporaryName([&](const char* name) {
      descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
      return descriptor_ >= 0;
    });
  }
  if (must_sync_) fchmod(descriptor_, mode);  // Undoes the umask, where the file system can.
}

void OutputFile::TakeTemporaryName(absl::FunctionRef<bool(const char*)> create) {
  for (int attempt = 0; temporary_.empty(); ++attempt) {
    const auto candidate =
        path_.parent_path() / absl::StrCat(".onnxfold-", getpid(), "-", attempt, ".partial");
    if (create(candidate.c_str())) {
      temporary_ = candidate;
    } else if (errno != EEXIST) {
      FailToWrite();
    }
  }
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::FailToWrite() const {
  Fail("cannot write %s: %s", path_.string(), LastSystemError());
}

void OutputFile::Write(std::string_view bytes) {
  WriteAt(size_, bytes);
  size_ += std::ssize(bytes);
}

void OutputFile::Reserve(int64_t size) {
  size_ = size;
#ifdef __linux__
  // Spares the file system an allocation for each page. If there is no room, a write will say so.
  constexpr int64_t kWorthAllocating = int64_t{1} << 20;
  if (!is_stream_ && size > kWorthAllocating) fallocate(descriptor_, 0, 0, size);
#endif
}

void OutputFile::WriteAt(int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = is_stream_ ? write(descriptor_, bytes.data(), bytes.size())
                                     : pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) FailToWrite();
    bytes.remove_prefix(count);
    offset += count;
  }
}

void OutputFile::Finish() {
  // A sync is slow, and only needed where a power cut could otherwise cost an existing file.
  if (std::exchange(must_sync_, false) && fsync(descriptor_) != 0) FailToWrite();
}

void OutputFile::Commit() {
  Finish();
  if (!is_stream_ && temporary_.empty()) {  // A link cannot replace a file, but a rename can.
    const std::string unnamed = absl::StrCat(kOwnDescriptors, descriptor_);
    TakeTemporaryName([&](const char* name) {
      return linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (close(std::exchange(descriptor_, -1)) != 0) FailToWrite();
  if (!is_stream_ && rename(temporary_.c_str(), path_.c_str()) != 0) FailToWrite();
  temporary_.clear();
}

}  // namespace onnxfold
