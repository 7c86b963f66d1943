#include "tools/zoo/folder.h"

#include <algorithm>
#include <fstream>

#include "absl/strings/match.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/file.h"
#include "tools/text/display.h"

namespace onnxfold::zoo {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCaseFile = "model.onnx";

std::vector<fs::path> Listing(const fs::path& folder) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) Fail("cannot read %s: %s", folder.string(), error.message());
  return {begin(entries), end(entries)};
}

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// They belong to model.onnx, and where there is none to each model of the folder.
std::vector<fs::path> DataSetsOf(const fs::path& file) {
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  const bool may_have_any = file.filename() == kCaseFile ? IsFolder(folder)
                                                         : IsFolder(folder / "test_data_set_0") &&
                                                               !exists(folder / kCaseFile);
  std::vector<fs::path> sets = may_have_any ? Listing(folder) : std::vector<fs::path>();
  std::erase_if(sets, [](const fs::path& path) {
    return !path.filename().string().starts_with("test_data_set_") || !IsFolder(path);
  });
  // With 2 in front of 10.
  std::ranges::sort(sets, {},
                    [](const fs::path& set) { return std::pair(set.native().size(), set); });
  return sets;
}

// With external data, under the names that exporters give it.
int64_t StoredBytes(const fs::path& model) {
  int64_t total = 0;
  for (const char* suffix : {"", ".data", "_data"}) {
    const fs::path file = model.string() + suffix;
    std::error_code error;
    const auto size = static_cast<int64_t>(fs::file_size(file, error));
    if (!error) total += SizeBehindLfsPointer(file).value_or(size);
  }
  return total;
}

std::string NameOf(const fs::path& shown) {
  fs::path name;
  for (const fs::path& part : shown.lexically_normal().relative_path()) {
    if (part != "..") name /= part;
  }
  if (name.filename() == kCaseFile && name.has_parent_path()) name = name.parent_path();
  return Printable(name.generic_string());
}

// `ancestors` keeps a link to a folder above from being followed for ever.
void Scan(const fs::path& folder, const fs::path& shown, const fs::path& excluded,
          std::vector<fs::path> ancestors, std::vector<Entry>& entries) {
  ancestors.push_back(fs::canonical(folder));
  for (const fs::path& path : Listing(folder)) {
    const std::string name = path.filename().string();
    if (name.starts_with('.')) continue;
    if (!IsFolder(path)) {
      if (absl::EndsWithIgnoreCase(name, ".onnx")) entries.push_back(EntryAt(path, shown / name));
    } else if (std::ranges::count(ancestors, fs::canonical(path)) == 0 &&
               (excluded.empty() || !IsSameFile(path, excluded))) {
      Scan(path, shown / name, excluded, ancestors, entries);
    }
  }
}

}  // namespace

std::optional<int64_t> SizeBehindLfsPointer(const fs::path& file) {
  constexpr uintmax_t kLargestPointer = 1024;
  std::error_code error;
  if (fs::file_size(file, error) > kLargestPointer || error) return std::nullopt;
  std::ifstream stream(file);
  std::string key;
  std::string url;
  stream >> key >> url;
  if (key != "version" || !url.starts_with("https://git-lfs")) return std::nullopt;
  while (stream >> key && key != "size") continue;
  int64_t size = 0;
  stream >> size;
  return size;
}

Entry EntryAt(const fs::path& file, const fs::path& shown) {
  return {
      .name = NameOf(shown), .file = file, .data = DataSetsOf(file), .bytes = StoredBytes(file)};
}

std::vector<Entry> EntriesBelow(const fs::path& folder, const fs::path& shown,
                                const fs::path& excluded) {
  std::vector<Entry> entries;
  Scan(folder, shown, excluded, {}, entries);
  return entries;
}

}  // namespace onnxfold::zoo
