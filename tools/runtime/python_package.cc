#include "tools/runtime/python_package.h"

#include <glob.h>

#include "absl/strings/str_replace.h"

namespace onnxfold {

std::filesystem::path LibraryOfPythonPackage() {
  std::error_code error;
  const auto program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return {};
  const std::string prefix =
      absl::StrReplaceAll(program.parent_path().parent_path().string(),
                          {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
  // The second is for pip install --target.
  for (const char* packages : {"/lib*/python3*/*-packages", ""}) {
    const std::string pattern = prefix + packages + "/onnxruntime/capi/libonnxruntime.so*";
    glob_t matches{};
    const bool is_found = glob(pattern.c_str(), 0, nullptr, &matches) == 0;
    std::filesystem::path library = is_found ? matches.gl_pathv[0] : "";
    globfree(&matches);
    if (is_found) return library;
  }
  return {};
}

}  // namespace onnxfold
