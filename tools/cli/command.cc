#include "tools/cli/command.h"

namespace onnxfold::cli {

ReportFile::ReportFile(const std::filesystem::path& path,
                       std::initializer_list<std::filesystem::path> models) {
  if (path.empty()) return;
  for (const std::filesystem::path& model : models) {
    if (IsSameFile(path, model)) Fail("the report would overwrite the model %s", path.string());
  }
  file_.emplace(path);
}

void ReportFile::Write(std::string_view text) {
  if (!file_) return;
  file_->Write(text);
  file_->Commit();
}

}  // namespace onnxfold::cli
