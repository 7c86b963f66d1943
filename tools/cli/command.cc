#include "tools/cli/command.h"

#include "io/data_owners.h"

namespace onnxfold::cli {

ReportFile::ReportFile(const std::filesystem::path& path,
                       std::initializer_list<std::filesystem::path> models,
                       const std::vector<std::filesystem::path>& other_inputs) {
  if (path.empty()) return;
  for (const std::filesystem::path& input : other_inputs) {
    if (IsSameFile(path, input)) Fail("the report would overwrite the input %s", path.string());
  }
  for (const std::filesystem::path& model : models) {
    if (IsSameFile(path, model)) Fail("the report would overwrite the model %s", path.string());
    if (std::filesystem::exists(path) && RefersTo(model, path)) {
      Fail("the report would overwrite %s, which holds the model's weights", path.string());
    }
  }
  file_.emplace(path);
}

void ReportFile::Write(std::string_view text) {
  if (!file_) return;
  file_->Write(text);
  file_->Commit();
}

}  // namespace onnxfold::cli
