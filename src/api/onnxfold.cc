#include "onnxfold/onnxfold.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "api/analyze.h"
#include "api/interface.h"
#include "api/pipeline.h"
#include "api/targeting.h"
#include "io/export.h"
#include "io/load.h"
#include "io/save.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

// The one place where exceptions end. `subject` names the model in messages.
template <typename Function>
auto Guarded(const std::string& subject, Function function)
    -> absl::StatusOr<decltype(function())> {
  const auto failure = [&](absl::StatusCode code, std::string_view message) {
    const bool names_subject = subject.empty() || absl::StrContains(message, subject);
    return absl::Status(
        code, names_subject ? std::string(message) : absl::StrCat(subject, ": ", message));
  };
  try {
    return function();
  } catch (const Error& error) {
    return failure(error.code(), error.what());
  } catch (const Undecidable&) {
    return failure(absl::StatusCode::kInvalidArgument,
                   "its sizes overflow, or contradict each other");
  } catch (const std::bad_alloc&) {
    return failure(absl::StatusCode::kResourceExhausted, "out of memory");
  } catch (const std::exception& error) {
    return failure(absl::StatusCode::kInternal, absl::StrCat("internal error: ", error.what()));
  }
}

LoadOptions LoadOptionsOf(const Options& options) {
  return {.inline_functions = !options.keep_functions};
}

int64_t StoredBytes(const Model& model) {
  int64_t bytes = model.source_file->size();
  for (const auto& file : model.external_files) bytes += file->size();
  return bytes;
}

}  // namespace

absl::StatusOr<Report> OptimizeFile(const std::filesystem::path& input,
                                    const std::filesystem::path& output, const Options& options) {
  return Guarded(input.string(), [&] {
    const std::unique_ptr<Model> model = Load(input, LoadOptionsOf(options));
    Report report = RunPipeline(*model, options);
    report.before.bytes = StoredBytes(*model);
    report.after.bytes = Save(*model, output);
    return report;
  });
}

absl::StatusOr<Report> Optimize(pb::ModelProto& model, const Options& options) {
  return Guarded({}, [&] {
    const std::unique_ptr<Model> loaded = Load(model, LoadOptionsOf(options));
    Report report = RunPipeline(*loaded, options);
    pb::ModelProto result;
    Export(*loaded, result);
    report.before.bytes = static_cast<int64_t>(model.ByteSizeLong());
    report.after.bytes = static_cast<int64_t>(result.ByteSizeLong());
    model = std::move(result);
    return report;
  });
}

absl::StatusOr<Analysis> AnalyzeFile(const std::filesystem::path& input, const Options& options) {
  return Guarded(input.string(), [&] {
    const std::unique_ptr<Model> model = Load(input, LoadOptionsOf(options));
    EditInterface(*model, options);
    return Analyze(*model);
  });
}

absl::StatusOr<std::vector<Finding>> CheckFile(const std::filesystem::path& input,
                                               const Options& options) {
  return Guarded(input.string(),
                 [&] { return CheckAndAdvise(*Load(input, LoadOptionsOf(options)), options); });
}

const char* Version() { return ONNXFOLD_VERSION; }

}  // namespace onnxfold
