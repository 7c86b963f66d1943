#include <chrono>
#include <iostream>
#include <optional>

#include "absl/strings/str_split.h"
#include "io/output_file.h"
#include "ir/error.h"
#include "onnxfold/onnxfold.h"
#include "tools/cli/command.h"
#include "tools/cli/json.h"
#include "tools/cli/text.h"
#include "tools/runtime/evaluator.h"

namespace onnxfold::cli {
namespace {

ExitStatus Complain(const absl::Status& status) {
  if (!absl::IsFailedPrecondition(status)) {
    std::cerr << "onnxfold: " << Printable(status.message()) << '\n';
    return kBadInput;
  }
  std::cerr << "onnxfold: ";
  for (const std::string_view line : absl::StrSplit(status.message(), '\n')) {
    std::cerr << Printable(line) << '\n';
  }
  return kFallsShort;
}

bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  return a == b || std::filesystem::equivalent(a, b, ignored);
}

// Opened before the work starts, so that a bad path fails the run while OUT is still as it was.
class JsonFile {
 public:
  explicit JsonFile(const Command& command) {
    if (command.json.empty()) return;
    if (IsSameFile(command.json, command.input) || IsSameFile(command.json, command.output)) {
      Fail("--json would overwrite the model %s", command.json.string());
    }
    file_.emplace(command.json);
  }

  void Write(const auto& report) {
    if (!file_) return;
    file_->Write(ToJson(report));
    file_->Commit();
  }

 private:
  std::optional<OutputFile> file_;
};

ExitStatus RunOptimize(const Command& command) {
  JsonFile json(command);
  Options options = command.options;
  options.evaluator = OnnxRuntimeEvaluator();
  const auto start = std::chrono::steady_clock::now();
  const absl::StatusOr<Report> report = OptimizeFile(command.input, command.output, options);
  if (!report.ok()) return Complain(report.status());
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  json.Write(*report);
  const bool model_is_on_stdout = IsSameFile(command.output, "/dev/stdout");
  if (!command.is_quiet)
    (model_is_on_stdout ? std::cerr : std::cout) << ToText(*report, elapsed.count());
  return kDone;
}

ExitStatus RunInspect(const Command& command) {
  JsonFile json(command);
  const absl::StatusOr<Analysis> analysis = AnalyzeFile(command.input, command.options);
  if (!analysis.ok()) return Complain(analysis.status());
  json.Write(*analysis);
  std::cout << ToText(*analysis);
  return kDone;
}

ExitStatus RunRules(const Command& command) {
  std::cout << (command.is_markdown ? ToMarkdown(ListRules()) : ToText(ListRules()));
  return kDone;
}

ExitStatus Main(int argc, char** argv) {
  try {
    const std::variant<Command, ExitStatus> parsed = ParseCommandLine(argc, argv);
    const auto* command = std::get_if<Command>(&parsed);
    if (command == nullptr) return std::get<ExitStatus>(parsed);
    if (command->kind == Command::Kind::kRules) return RunRules(*command);
    return command->kind == Command::Kind::kInspect ? RunInspect(*command) : RunOptimize(*command);
  } catch (const std::exception& error) {
    return Complain(absl::InvalidArgumentError(error.what()));
  }
}

}  // namespace
}  // namespace onnxfold::cli

int main(int argc, char** argv) { return onnxfold::cli::Main(argc, argv); }
