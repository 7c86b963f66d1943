#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace onnxfold {

// A file that stays open while tensors refer to it, so that it may be replaced meanwhile. It is
// read with pread and not mapped: a mapping makes whole runs of pages resident for one byte.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  // Stands for a file with these contents, which it does not own.
  struct InMemory {
    std::string_view contents;
  };
  explicit InputFile(InMemory memory);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::filesystem::path& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  const std::optional<std::string_view>& memory() const { return memory_; }
  int64_t size() const { return size_; }
  // False for a pipe, which can only be read once and in order.
  bool is_seekable() const { return is_seekable_; }

  void Read(int64_t offset, std::span<char> into) const;

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
  std::optional<std::string_view> memory_;
  int64_t size_ = 0;
  bool is_seekable_ = false;
};

struct FileRange {
  std::shared_ptr<const InputFile> file;
  int64_t offset = 0;
};

// Also if neither exists yet, or one is a link to the other.
bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b);

// The system's words for the current errno.
std::string LastSystemError();

}  // namespace onnxfold
#pragma GCC visibility pop
