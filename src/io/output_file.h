#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "absl/functional/function_ref.h"

namespace onnxfold {

// Whether `path` is a pipe, a device or an open descriptor, which cannot be replaced.
bool IsStream(const std::filesystem::path& path);

// Writes beside `path`, and replaces it only on Commit. If `path` is a link, the link is replaced
// and its target stays. A stream is written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path) : OutputFile(path, path) {}
  // If `successor_of` exists, the file takes its mode, and Commit waits for the disk.
  OutputFile(std::filesystem::path path, const std::filesystem::path& successor_of);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void Write(std::string_view bytes);
  // In place of Write: Reserve the whole size, and then fill it. Unless the file is a stream,
  // threads may do that at once, and in any order.
  void Reserve(int64_t size);
  void WriteAt(int64_t offset, std::string_view bytes) const;

  bool is_stream() const { return is_stream_; }
  const std::filesystem::path& path() const { return path_; }
  int64_t size() const { return size_; }

  // The slow part of Commit, and the one that a full disk can fail.
  void Finish();
  void Commit();

 private:
  // `create` returns whether it made a file of that name, and otherwise sets errno.
  void TakeTemporaryName(absl::FunctionRef<bool(const char*)> create);
  [[noreturn]] void FailToWrite() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;  // Empty when there is none to clean up.
  bool is_stream_;
  int descriptor_ = -1;
  bool must_sync_ = false;
  int64_t size_ = 0;
};

}  // namespace onnxfold
