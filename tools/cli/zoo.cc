#include <array>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "api/json.h"
#include "onnxfold/onnxfold.h"
#include "tools/cli/command.h"
#include "tools/cli/options.h"
#include "tools/cli/text.h"
#include "tools/cli/verify.h"
#include "tools/zoo/documents.h"
#include "tools/zoo/manifest.h"
#include "tools/zoo/merge.h"
#include "tools/zoo/runner.h"
#include "tools/zoo/selection.h"

namespace onnxfold::cli {
namespace {

namespace fs = std::filesystem;
using zoo::ZooReport;

struct Format {
  const char* flag;
  const char* help;
  std::string (*write)(const ZooReport&);
};

constexpr std::array kFormats = {
    Format{"--json", "Write the report as JSON, which --merge reads", zoo::ToJson},
    Format{"--junit", "Write it as JUnit XML", zoo::ToJUnit},
    Format{"--markdown", "Write it as Markdown, for a job summary", zoo::ToMarkdown},
    Format{"--html", "Write it as a web page", zoo::ToHtml},
};

struct Arguments {
  std::vector<fs::path> paths;
  bool merges = false;
  bool lists = false;
  bool is_quiet = false;
  std::vector<std::string> only;
  zoo::Shard shard;
  fs::path baseline;
  bool updates_baseline = false;
  std::array<fs::path, kFormats.size()> reports;
  Options options;
  zoo::RunOptions run;
};

zoo::Shard ParseShard(const std::string& text) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('/', 1));
  zoo::Shard shard;
  if (!absl::SimpleAtoi(parts.first, &shard.index) ||
      !absl::SimpleAtoi(parts.second, &shard.count) || shard.index < 1 ||
      shard.index > shard.count || shard.count > zoo::Shard::kMost) {
    throw CLI::ValidationError("--shard", "expected I/N with I from 1 to N, not \"" + text + "\"");
  }
  return shard;
}

// Opens the reports, and tries the baseline, before the work and not after it.
class Outputs {
 public:
  Outputs(const Arguments& arguments, std::vector<fs::path> inputs) : arguments_(arguments) {
    if (arguments.updates_baseline) const OutputFile trial(arguments.baseline);
    if (!arguments.baseline.empty()) inputs.push_back(arguments.baseline);
    for (size_t i = 0; i < kFormats.size(); ++i) {
      const fs::path& path = arguments.reports.at(i);
      if (path.empty()) continue;
      for (const fs::path& input : inputs) {
        if (!IsSameFile(path, input)) continue;
        Fail("%s would overwrite %s", kFormats.at(i).flag, input.string());
      }
      if (path.has_parent_path()) create_directories(path.parent_path());
      files_.at(i).emplace(path);
      inputs.push_back(path);
    }
  }

  ExitStatus Finish(ZooReport& report, zoo::Console& console) {
    if (arguments_.updates_baseline) zoo::UpdateBaseline(arguments_.baseline, report);
    for (size_t i = 0; i < kFormats.size(); ++i) {
      if (!files_.at(i)) continue;
      files_.at(i)->Write(kFormats.at(i).write(report));
      files_.at(i)->Commit();
    }
    console.ShowSummary(report);
    return report.passed() ? kDone : kFallsShort;
  }

 private:
  const Arguments& arguments_;
  std::array<std::optional<OutputFile>, kFormats.size()> files_;
};

std::optional<zoo::Baseline> BaselineToCompare(const Arguments& arguments) {
  if (arguments.baseline.empty()) return std::nullopt;
  if (!exists(arguments.baseline)) {
    if (arguments.updates_baseline) return std::nullopt;
    Fail("%s does not exist: --update-baseline writes it", arguments.baseline.string());
  }
  zoo::Baseline baseline = zoo::ReadBaseline(arguments.baseline);
  return arguments.updates_baseline ? std::nullopt : std::optional(std::move(baseline));
}

ExitStatus MergeShards(const Arguments& arguments) {
  std::vector<ZooReport> shards;
  for (const fs::path& path : arguments.paths) shards.push_back(zoo::ReadReport(path));
  ZooReport report = zoo::Merge(shards);
  if (const auto baseline = BaselineToCompare(arguments)) zoo::Compare(*baseline, report);
  if (arguments.updates_baseline) zoo::ForgetComparison(report);
  Outputs outputs(arguments, {});
  zoo::Console console(arguments.is_quiet);
  for (const zoo::Row& row : report.models) console.Show(row);
  return outputs.Finish(report, console);
}

ExitStatus List(const std::vector<zoo::Entry>& entries, const ZooReport& report) {
  if (!report.problems.empty()) {
    throw Error(absl::StatusCode::kFailedPrecondition, report.problems[0].message);
  }
  for (const zoo::Entry& entry : entries) std::cout << Printable(entry.file.string()) << '\n';
  return kDone;
}

zoo::RunOptions RunOptionsOf(const Arguments& arguments, const zoo::Settings& defaults) {
  zoo::RunOptions run = arguments.run;
  run.settings.options = ToObject(arguments.options);
  run.settings.rtol = run.verify.rtol;
  run.settings.atol = run.verify.atol;
  run.settings.trials = run.verify.trials;
  if (run.verify.seed != 0) run.settings.seed = run.verify.seed;
  run.settings = run.settings.Over(defaults);
  run.baseline = BaselineToCompare(arguments);
  return run;
}

ExitStatus RunZoo(const Arguments& arguments) {
  if (arguments.paths.size() > 1) Fail("zoo takes one folder or manifest, unless with --merge");
  const fs::path& path = arguments.paths[0];
  auto [entries, defaults] = zoo::ReadZoo(path, arguments.run.output_dir);
  std::vector<fs::path> inputs = {path};
  for (const zoo::Entry& entry : entries) {
    inputs.push_back(entry.file);
    inputs.insert(inputs.end(), entry.data.begin(), entry.data.end());
  }
  if (!arguments.lists) zoo::PrepareOutputFolder(arguments.run.output_dir, entries);
  ZooReport report{.path = path.string(),
                   .onnxfold_version = Version(),
                   .options = ToObject(arguments.options),
                   .only = arguments.only,
                   .shard = arguments.shard};
  zoo::Select(entries, report);
  if (arguments.lists) return List(entries, report);
  const zoo::RunOptions run = RunOptionsOf(arguments, defaults);

  const zoo::HeldSignals signals;
  Outputs outputs(arguments, std::move(inputs));
  zoo::Console console(arguments.is_quiet);
  zoo::RunAll(entries, run, signals, console, report);
  if (run.baseline) zoo::Compare(*run.baseline, report);
  return outputs.Finish(report, console);
}

void AddRunOptions(CLI::App& app, Arguments& arguments) {
  zoo::RunOptions& run = arguments.run;
  AddOptimizingOptions(app, arguments.options);
  AddVerifyOptions(app, run.verify);
  for (const char* flag : {"--only", "--data", "--save-input"}) {
    app.remove_option(app.get_option(flag));  // A manifest has these for each model.
  }
  app.add_option("--only", arguments.only, "Take only the models whose names match")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  app.add_option_function<std::string>(
         "--shard", [&](const std::string& text) { arguments.shard = ParseShard(text); },
         "Take the I-th of N parts, which are balanced by size")
      ->type_name("I/N");
  app.add_flag("--list", arguments.lists, "Print the files of the models taken, and run nothing");
  run.jobs = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  app.add_option("-j,--jobs", run.jobs, "How many models to run at once; by default one a core")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
  app.add_option("--timeout", run.settings.timeout, "For one model; by default 600")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.001, 1e9).description(""));
  app.add_option("--memory-mb", run.settings.memory_mb,
                 "For one model; by default three quarters of the machine's")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000'000).description(""));
  app.add_option("--output-dir", run.output_dir, "Keep the results, and failing inputs, here")
      ->type_name("FOLDER");
}

}  // namespace

Action DeclareZoo(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  AddRunOptions(app, *arguments);
  const std::vector<CLI::Option*> run_options = app.get_options();
  app.add_option("PATH", arguments->paths, "A folder or a manifest; with --merge, JSON reports")
      ->required()
      ->type_name("");
  CLI::Option* merge = app.add_flag("--merge", arguments->merges, "Join the reports of all shards");
  CLI::Option* baseline =
      app.add_option("--baseline", arguments->baseline, "Fail on a result that is worse than this")
          ->type_name("FILE");
  app.add_flag("--update-baseline", arguments->updates_baseline, "Rewrite the baseline instead")
      ->needs(baseline);
  for (size_t i = 0; i < kFormats.size(); ++i) {
    app.add_option(kFormats.at(i).flag, arguments->reports.at(i), kFormats.at(i).help)
        ->type_name("FILE");
  }
  app.add_flag("-q,--quiet", arguments->is_quiet, "Print only what fails");
  return [=] {
    for (const CLI::Option* option : run_options) {
      if (*merge && *option) throw CLI::ExcludesError("--merge", option->get_name());
    }
    return arguments->merges ? MergeShards(*arguments) : RunZoo(*arguments);
  };
}

}  // namespace onnxfold::cli
