#include "io/data_owners.h"

#include <algorithm>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "io/data_folder.h"
#include "io/model_file.h"
#include "io/near_miss.h"
#include "io/tensor_proto.h"
#include "io/text_forms.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;

// Empty for what is not a model.
std::set<fs::path> DataFilesOf(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return {};
  std::set<std::string> locations;
  try {
    const InputFile file(path);
    // Most files of a folder are passed over by their first byte, the tag of an IR version.
    if (!HeadOf(file).starts_with('\x08') && !TextFormOf(path) && path.extension() != ".onnx") {
      return {};
    }
    pb::ModelProto model;
    ReadModel(file, model);
    ForEachTensor(model, [&](const pb::TensorProto& tensor) {
      if (const auto reference = DataReference::Of(tensor)) locations.insert(reference->location);
    });
  } catch (const Error&) {
    return {};
  }
  std::set<fs::path> files;
  for (const std::string& location : locations) {
    files.insert((FolderOfModel(path) / location).lexically_normal());
  }
  return files;
}

bool IsNamedAfter(const fs::path& data, const fs::path& model) {
  int number = 0;
  const std::string counter = data.stem().extension().string();
  const bool is_numbered = !counter.empty() && absl::SimpleAtoi(counter.substr(1), &number);
  const fs::path base = FolderOfModel(model) / model.filename();
  return data == DataFileName(base, 0).lexically_normal() ||
         (is_numbered && data == DataFileName(base, number).lexically_normal());
}

}  // namespace

bool RefersTo(const fs::path& model, const fs::path& data) {
  return std::ranges::any_of(DataFilesOf(model),
                             [&](const fs::path& file) { return IsSameFile(file, data); });
}

std::vector<fs::path> DataFilesThatGoWith(const fs::path& path, const Model& source) {
  std::vector<fs::path> files;
  std::ranges::copy_if(DataFilesOf(path), std::back_inserter(files),
                       [&](const fs::path& file) { return IsNamedAfter(file, path); });
  const auto spare = [&](const fs::path& needed) {
    std::erase_if(files, [&](const fs::path& file) { return IsSameFile(file, needed); });
  };
  if (source.source_file == nullptr || !IsSameFile(source.source_file->path(), path)) {
    for (const auto& file : source.external_files) spare(file->path());
  }
  std::error_code error;
  for (fs::directory_iterator other(FolderOfModel(path), error);
       other != fs::directory_iterator() && !files.empty(); other.increment(error)) {
    // A link to the model will lead to the new one.
    const bool follows =
        other->is_symlink(error) && !fs::is_symlink(path, error) && IsSameFile(other->path(), path);
    if (follows || other->path().filename() == path.filename()) continue;
    std::ranges::for_each(DataFilesOf(other->path()), spare);
  }
  if (error) files.clear();  // Other models may be out of sight.
  return files;
}

fs::path DataFileName(const fs::path& path, int number) {
  return absl::StrCat(path.string(), number > 0 ? absl::StrCat(".", number) : "", ".data");
}

}  // namespace onnxfold
