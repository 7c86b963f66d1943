#include "onnxfold/ir/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

int Open(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) Fail("cannot open %s: %s", path.string(), LastSystemError());
  return descriptor;
}

// The lowest free descriptor is always given out, so its number says how many are in use.
bool AreDescriptorsScarce(int newest) {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 && std::cmp_greater(newest, limit.rlim_cur / 2);
}

}  // namespace

bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  return a.lexically_normal() == b.lexically_normal() || std::filesystem::equivalent(a, b, ignored);
}

std::string LastSystemError() { return std::generic_category().message(errno); }

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(Open(path_)) {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || S_ISDIR(status.st_mode)) {
    close(descriptor_);
    Fail("%s is a folder, not a file", path_.string());
  }
  size_ = status.st_size;
  is_seekable_ = S_ISREG(status.st_mode);
  // A model may have a file for each of thousands of tensors. These are opened for each read.
  if (is_seekable_ && AreDescriptorsScarce(descriptor_)) close(std::exchange(descriptor_, -1));
}

InputFile::InputFile(InMemory memory)
    : memory_(memory.contents), size_(std::ssize(memory.contents)), is_seekable_(true) {}

InputFile::~InputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void InputFile::Read(int64_t offset, std::span<char> into) const {
  if (memory_) {
    memory_->copy(into.data(), into.size(), offset);
    return;
  }
  const int descriptor = descriptor_ >= 0 ? descriptor_ : Open(path_);
  const absl::Cleanup release = [&] {
    if (descriptor != descriptor_) close(descriptor);
  };
  while (!into.empty()) {
    const ssize_t count = pread(descriptor, into.data(), into.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) Fail("cannot read %s: %s", path_.string(), LastSystemError());
    if (count == 0) Fail("%s became shorter while it was being read", path_.string());
    offset += count;
    into = into.subspan(count);
  }
}

}  // namespace onnxfold
