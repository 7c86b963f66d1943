#include "tools/verify/lab.h"

#include <unistd.h>

#include <cmath>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "io/output_file.h"
#include "io/save.h"
#include "onnxfold/ir/error.h"

namespace onnxfold::verify {
namespace {

namespace fs = std::filesystem;

void Validate(const VerifyOptions& options) {
  if (options.trials < (options.data.empty() ? 1 : 0) && options.trials) {
    Fail("--trials %d leaves nothing to run", *options.trials);
  }
  if (!(options.run_timeout > 0)) Fail("--run-timeout must be positive");
  for (const auto* tolerances : {&options.rtol, &options.atol}) {
    for (const auto& [glob, tolerance] : *tolerances) {
      if (!std::isfinite(tolerance) || tolerance < 0) Fail("a tolerance cannot be %g", tolerance);
    }
  }
}

void Remove(const fs::path& folder) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

}  // namespace

Lab::Lab(const VerifyOptions& options) : options_(options) {
  Validate(options);
  absl::StatusOr<std::unique_ptr<OnnxRuntime>> opened = OnnxRuntime::Open(options.onnxruntime);
  if (!opened.ok())
    Fail("%s; pip install onnxruntime, or name its library with --onnxruntime",
         opened.status().message());
  runtime_ = *std::move(opened);

  std::error_code error;
  std::string name = fs::temp_directory_path(error) / "onnxfold-XXXXXX";
  if (error || mkdtemp(name.data()) == nullptr) {
    Fail("cannot make a folder in TMPDIR: %s", error ? error.message() : LastSystemError());
  }
  folder_ = name;
  janitor_.emplace([&](const Channel& channel) {
    setsid();  // Ctrl-C goes to the whole group.
    channel.AwaitHangUp();
    Remove(folder_);
  });
}

Lab::~Lab() { Remove(folder_); }

fs::path Lab::NewPath() {
  const fs::path folder = folder_ / absl::StrCat(++stored_);
  fs::create_directory(folder);
  return folder / "model.onnx";
}

fs::path Lab::Store(const Model& model) {
  fs::path path = NewPath();
  Save(model, path);
  return path;
}

fs::path Lab::Store(std::string_view bytes) {
  fs::path path = NewPath();
  OutputFile file(path);
  file.Write(bytes);
  file.Commit();
  return path;
}

void Lab::Discard(const fs::path& stored) const {
  if (stored.parent_path().parent_path() == folder_) Remove(stored.parent_path());
}

std::unique_ptr<Worker> Lab::Launch(const fs::path& model) const {
  return std::make_unique<Worker>(
      [this, model] { return runtime_->Load(model, options_.custom_op_libraries); });
}

}  // namespace onnxfold::verify
