#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "onnxfold/ir/file.h"

namespace onnxfold {

// The folder in which a model's locations of external data start. A model may come from anyone, and
// what it refers to is copied into the result, so it may refer only to files of its own.
class DataFolder {
 public:
  // No folder is known.
  DataFolder() = default;
  // `model` is the model's file, if it has one.
  explicit DataFolder(std::filesystem::path folder, std::filesystem::path model = {})
      : folder_(std::move(folder)), model_(std::move(model)) {}

  static DataFolder Beside(const std::filesystem::path& model);

  // A model in memory may leave its external data unread. That of a file has to be found.
  bool is_needed() const { return !folder_.empty() || !model_.empty(); }

  // `tensor` is for messages.
  std::shared_ptr<const InputFile> Open(const std::string& location,
                                        const std::string& tensor) const;

 private:
  std::vector<std::filesystem::path> PermittedFolders() const;

  std::filesystem::path folder_;
  std::filesystem::path model_;
};

// As /dev/stdin and /dev/fd/3 do, whatever kind of file they stand for.
bool NamesADescriptor(const std::filesystem::path& path);

// Where the model at `path` has its external data. Empty for a pipe.
std::filesystem::path FolderOfModel(const std::filesystem::path& path);

}  // namespace onnxfold
