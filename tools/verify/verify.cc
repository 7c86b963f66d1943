#include "tools/verify/verify.h"

#include <algorithm>

#include "api/guard.h"
#include "api/pipeline.h"
#include "api/source.h"
#include "onnxfold/ir/error.h"
#include "tools/verify/verifier.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;
using verify::Lab;
using verify::Verifier;

// A model that can be read again and again, which a pipe cannot.
class Kept {
 public:
  explicit Kept(const ModelSource& source) {
    if (const auto* serialized = std::get_if<SerializedModel>(&source)) {
      source_ = std::string_view(serialized->bytes);
      return;
    }
    const auto& path = std::get<fs::path>(source);
    source_ = path;
    std::error_code left_to_the_loader;
    if (fs::is_other(path, left_to_the_loader)) {
      source_ = std::string_view(piped_ = verify::ReadFile(path));
    }
  }
  Kept(const Kept&) = delete;
  Kept& operator=(const Kept&) = delete;
  ~Kept() = default;

  const Source& source() const { return source_; }
  fs::path AsFile(Lab& lab) const {
    const auto* path = std::get_if<fs::path>(&source_);
    return path != nullptr ? *path : lab.Store(std::get<std::string_view>(source_));
  }

 private:
  std::string piped_;
  Source source_;
};

std::function<void()> Canceller(const Options& options, double fraction) {
  return [&options, fraction] {
    if (options.progress && !options.progress({"verify", fraction})) {
      throw Error(absl::StatusCode::kCancelled, "cancelled");
    }
  };
}

// The result of all `steps` fails. If a later step hides a fault, this finds one of several.
Verification::Culprit Bisect(Lab& lab, Verifier& verifier, const Source& input, Options options,
                             int64_t steps) {
  options.explain = true;
  options.explain_node.clear();
  options.progress = nullptr;
  const auto run = [&](int64_t count, auto use) {
    options.stop_after = count;
    const std::unique_ptr<Model> model = LoadSource(input, options);
    const Report report = RunPipeline(*model, options);
    return use(*model, report);
  };
  const auto fails = [&](const Model& model, const Report& /*report*/) {
    const fs::path stored = lab.Store(model);
    const bool is_wrong = verifier.FailsToo(stored);
    lab.Discard(stored);
    return is_wrong;
  };
  int64_t good = -1;
  int64_t bad = steps;
  while (good + 1 < bad) {
    const int64_t middle = good + (bad - good) / 2;
    (run(middle, fails) ? bad : good) = middle;
  }
  if (bad == 0) return {0, "load-and-save"};
  return run(bad, [&](const Model& /*model*/, const Report& report) {
    const auto step = std::ranges::find(report.explanation, bad, &Report::Step::number);
    if (step == report.explanation.end()) FailInternally("a second run took other steps");
    return Verification::Culprit{bad, step->rule, step->node};
  });
}

absl::StatusOr<VerifiedReport> OptimizeInto(const ModelSource& source, const Destination& output,
                                            const Options& options,
                                            const VerifyOptions& verify_options) {
  return Guarded({}, [&] {
    Lab lab(verify_options);
    const Kept input(source);
    VerifiedReport verified;
    const auto approve = [&](const Model& model, Report& report) {
      constexpr double kWhereSavingStarts = 0.8;
      const fs::path result = lab.Store(model);
      Verifier verifier(lab, input.AsFile(lab), result, options,
                        Canceller(options, kWhereSavingStarts));
      verified.verification = verifier.Run();
      if (verifier.has_found_fault()) {
        verified.verification.culprit =
            Bisect(lab, verifier, input.source(), options, report.steps);
      }
      for (const fs::directory_entry& file : fs::directory_iterator(result.parent_path())) {
        report.after.bytes += static_cast<int64_t>(file.file_size());
      }
      lab.Discard(result);
      return verified.verification.passed();
    };
    absl::StatusOr<Report> report = OptimizeSource(input.source(), output, options, approve);
    if (!report.ok()) throw Error(report.status().code(), std::string(report.status().message()));
    verified.report = *std::move(report);
    return verified;
  });
}

}  // namespace

absl::StatusOr<Verification> Verify(const ModelSource& original, const ModelSource& result,
                                    const VerifyOptions& verify_options, const Options& options) {
  return Guarded({}, [&] {
    Lab lab(verify_options);
    const fs::path first = Kept(original).AsFile(lab);
    const fs::path second = Kept(result).AsFile(lab);
    return Verifier(lab, first, second, options, Canceller(options, 0)).Run();
  });
}

absl::StatusOr<VerifiedReport> OptimizeAndVerify(const ModelSource& input, const fs::path& output,
                                                 const Options& options,
                                                 const VerifyOptions& verify_options) {
  return OptimizeInto(input, output, options, verify_options);
}

absl::StatusOr<VerifiedReport> OptimizeAndVerify(const ModelSource& input, SerializedModel& output,
                                                 const Options& options,
                                                 const VerifyOptions& verify_options) {
  std::string bytes;
  const auto allocate = [&](size_t size) {
    bytes.resize(size);
    return bytes.data();
  };
  absl::StatusOr<VerifiedReport> verified = OptimizeInto(input, allocate, options, verify_options);
  if (verified.ok() && verified->verification.passed()) output.bytes = std::move(bytes);
  return verified;
}

}  // namespace onnxfold
