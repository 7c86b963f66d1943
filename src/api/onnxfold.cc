#include "onnxfold/onnxfold.h"

#include "api/analyze.h"
#include "api/custom_operators.h"
#include "api/guard.h"
#include "api/interface.h"
#include "api/pipeline.h"
#include "api/progress.h"
#include "api/source.h"
#include "api/targeting.h"
#include "io/lending.h"

namespace onnxfold {
namespace {

std::unique_ptr<Model> View(const pb::ModelProto& proto, const Options& options) {
  ProgressMeter(options).Enter("load");
  std::unique_ptr<Model> model = LoadForReading(proto, LoadOptionsOf(options));
  DescribeOperators(*model, options.operators);
  return model;
}

}  // namespace

absl::StatusOr<Report> OptimizeFile(const std::filesystem::path& input,
                                    const std::filesystem::path& output, const Options& options) {
  return OptimizeSource(input, output, options);
}

absl::StatusOr<Report> OptimizeBuffer(std::string_view input, std::string& output,
                                      const Options& options) {
  std::string result;
  const auto allocate = [&](size_t size) {
    result.resize(size);
    return result.data();
  };
  absl::StatusOr<Report> report = OptimizeSource(input, allocate, options);
  if (report.ok()) output = std::move(result);
  return report;
}

absl::StatusOr<Report> Optimize(pb::ModelProto& model, const Options& options) {
  return Guarded({}, [&] {
    ProgressMeter(options).Enter("load");
    Lender lender(model);
    const std::unique_ptr<Model> loaded = lender.Load(LoadOptionsOf(options));
    DescribeOperators(*loaded, options.operators);
    Report report = RunPipeline(*loaded, options);
    report.before.bytes = static_cast<int64_t>(model.ByteSizeLong());
    lender.Replace(*loaded, StartSaving(options));
    report.after.bytes = static_cast<int64_t>(model.ByteSizeLong());
    return report;
  });
}

absl::StatusOr<Analysis> AnalyzeFile(const std::filesystem::path& input, const Options& options) {
  return AnalyzeSource(input, options);
}

absl::StatusOr<Analysis> AnalyzeBuffer(std::string_view input, const Options& options) {
  return AnalyzeSource(input, options);
}

absl::StatusOr<Analysis> Analyze(const pb::ModelProto& model, const Options& options) {
  return Guarded({}, [&] {
    const std::unique_ptr<Model> loaded = View(model, options);
    EditInterface(*loaded, options);
    return Analyze(*loaded);
  });
}

absl::StatusOr<std::vector<Finding>> CheckFile(const std::filesystem::path& input,
                                               const Options& options) {
  return CheckSource(input, options);
}

absl::StatusOr<std::vector<Finding>> CheckBuffer(std::string_view input, const Options& options) {
  return CheckSource(input, options);
}

absl::StatusOr<std::vector<Finding>> Check(const pb::ModelProto& model, const Options& options) {
  return Guarded({}, [&] { return CheckAndAdvise(*View(model, options), options); });
}

const char* Version() { return ONNXFOLD_VERSION; }

}  // namespace onnxfold
