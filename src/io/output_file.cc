#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

// Small enough to stay in the cache between being read and being written.
constexpr size_t kBufferSize = size_t{256} * 1024;

}  // namespace

OutputFile::OutputFile(std::filesystem::path path) : path_(std::move(path)) {
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) FailToWrite();
    return;
  }
  replaces_a_file_ = exists;
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    const auto candidate =
        path_.parent_path() / absl::StrCat(".onnxfold-", getpid(), "-", attempt, ".partial");
    descriptor_ = open(candidate.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                       exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE);
    if (descriptor_ < 0 && errno != EEXIST) FailToWrite();
    if (descriptor_ >= 0) temporary_ = candidate;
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
  size_ += std::ssize(bytes);
  if (bytes.size() < kBufferSize / 8) {
    pending_ += bytes;
    if (pending_.size() >= kBufferSize) Flush();
  } else {
    Flush();
    WriteThrough(bytes);
  }
}

void OutputFile::Write(const Tensor& tensor) {
  transfer_buffer_.resize(kBufferSize);
  tensor.Stream(transfer_buffer_, [&](std::string_view bytes) { Write(bytes); });
}

void OutputFile::Flush() {
  WriteThrough(pending_);
  pending_.clear();
}

void OutputFile::WriteThrough(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) FailToWrite();
    if (count > 0) bytes.remove_prefix(count);
  }
}

void OutputFile::Commit() {
  Flush();
  // A sync is slow, and only needed where a power cut could otherwise cost an existing file.
  if (replaces_a_file_ && fsync(descriptor_) != 0) FailToWrite();
  if (close(std::exchange(descriptor_, -1)) != 0) FailToWrite();
  if (!temporary_.empty() && rename(temporary_.c_str(), path_.c_str()) != 0) FailToWrite();
  temporary_.clear();
}

}  // namespace onnxfold
