#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "onnxfold/ir/tensor.h"

namespace onnxfold {

// Writes beside `path`, and replaces it only on Commit. A pipe or device is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void Write(std::string_view bytes);
  void Write(const Tensor& tensor);
  int64_t size() const { return size_; }

  // Makes Commit wait for the disk, for a file that one which replaces another will refer to.
  void SyncOnCommit() { replaces_a_file_ = true; }
  void Commit();

 private:
  void Flush();
  void WriteThrough(std::string_view bytes);
  [[noreturn]] void FailToWrite() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;  // Empty when there is none to clean up.
  int descriptor_ = -1;
  bool replaces_a_file_ = false;
  int64_t size_ = 0;
  std::string pending_;
  std::string transfer_buffer_;
};

}  // namespace onnxfold
