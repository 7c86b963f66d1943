#include "api/source.h"

#include "api/analyze.h"
#include "api/custom_operators.h"
#include "api/guard.h"
#include "api/interface.h"
#include "api/pipeline.h"
#include "api/progress.h"
#include "api/targeting.h"
#include "io/save.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;

int64_t StoredBytes(const Model& model) {
  int64_t bytes = model.source_file->size();
  for (const auto& file : model.external_files) bytes += file->size();
  return bytes;
}

}  // namespace

std::string NameOf(const Source& source) {
  const auto* path = std::get_if<fs::path>(&source);
  return path != nullptr ? path->string() : "";
}

LoadOptions LoadOptionsOf(const Options& options) {
  return {.inline_functions = !options.keep_functions, .data_folder = options.external_data_dir};
}

std::unique_ptr<Model> LoadSource(const Source& source, const Options& options) {
  ProgressMeter(options).Enter("load");
  const auto* path = std::get_if<fs::path>(&source);
  std::unique_ptr<Model> model =
      path != nullptr ? Load(*path, LoadOptionsOf(options))
                      : LoadBuffer(std::get<std::string_view>(source), LoadOptionsOf(options));
  DescribeOperators(*model, options.operators);
  return model;
}

absl::StatusOr<Report> OptimizeSource(const Source& source, const Destination& destination,
                                      const Options& options, const Approval& approve) {
  return Guarded(NameOf(source), [&] {
    const std::unique_ptr<Model> model = LoadSource(source, options);
    Report report = RunPipeline(*model, options);
    report.before.bytes = StoredBytes(*model);
    if (approve && !approve(*model, report)) return report;
    SaveOptions saving = StartSaving(options);
    // Who names a file may not know that it has external data, so that result stands alone.
    if (std::holds_alternative<fs::path>(source)) saving.data_folder.clear();
    const auto* path = std::get_if<fs::path>(&destination);
    report.after.bytes = path != nullptr ? Save(*model, *path, saving)
                                         : SaveToMemory(*model, std::get<1>(destination), saving);
    return report;
  });
}

absl::StatusOr<Analysis> AnalyzeSource(const Source& source, const Options& options) {
  return Guarded(NameOf(source), [&] {
    const std::unique_ptr<Model> model = LoadSource(source, options);
    EditInterface(*model, options);
    return Analyze(*model);
  });
}

absl::StatusOr<std::vector<Finding>> CheckSource(const Source& source, const Options& options) {
  return Guarded(NameOf(source),
                 [&] { return CheckAndAdvise(*LoadSource(source, options), options); });
}

}  // namespace onnxfold
