#include "tools/zoo/runner.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "api/json.h"
#include "io/output_file.h"
#include "onnxfold/ir/error.h"
#include "tools/zoo/examine.h"

namespace onnxfold::zoo {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultSeconds = 600;
constexpr int64_t kMegabyte = 1'000'000;

Limits LimitsOf(const Settings& settings) {
  const int64_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / kMegabyte;
  const int64_t megabytes = std::min(settings.memory_mb.value_or(machine * 3 / 4), machine);
  return {settings.timeout.value_or(kDefaultSeconds), megabytes * kMegabyte};
}

// Within the output folder if there is one, so that keeping a result is a rename.
fs::path MakeScratchFolder(const fs::path& output_dir) {
  const fs::path parent = output_dir.empty() ? fs::temp_directory_path() : output_dir;
  std::string path = absolute(parent) / ".onnxfold-zoo-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    Fail("cannot write in %s: %s", parent.string(), LastSystemError());
  }
  return path;
}

std::vector<std::string> LastLines(const fs::path& log) {
  constexpr size_t kMostLines = 5;
  std::vector<std::string> lines;
  std::ifstream stream(log);
  for (std::string line; std::getline(stream, line);) {
    if (lines.size() == kMostLines) lines.erase(lines.begin());
    lines.push_back(line.substr(0, 500));
  }
  return lines;
}

Failure FailureOf(const Supervisor::Ending& ending, const Limits& limits, const fs::path& log) {
  if (ending.cause == Supervisor::Cause::kTime) {
    return {"timeout", absl::StrCat("stopped at the time limit of ", limits.seconds, " s")};
  }
  if (ending.cause == Supervisor::Cause::kMemory) {
    return {"memory",
            absl::StrCat("stopped at the memory limit of ", limits.bytes / kMegabyte, " MB")};
  }
  const int status = ending.wait_status;
  return {"crash",
          WIFSIGNALED(status) ? absl::StrCat("crashed: ", strsignal(WTERMSIG(status)))
                              : absl::StrCat("crashed with exit status ", WEXITSTATUS(status)),
          LastLines(log)};
}

// One model's process, and the folder through which it answers.
class Job {
 public:
  Job(const Entry& entry, const RunOptions& options, fs::path folder)
      : entry_(entry),
        options_(options),
        folder_(std::move(folder)),
        limits_(LimitsOf(entry.settings.Over(options.settings))) {}

  void Start(size_t id, Supervisor& supervisor) const {
    create_directories(results());
    supervisor.Start(id, limits_, log(), [&] {
      setenv("TMPDIR", folder_.c_str(), 1);
      VerifyOptions verify = options_.verify;
      verify.save_input = failing_input();
      const fs::path output = results() / destination().filename();
      OutputFile file(answer());
      file.Write(Dump(Examine(entry_, options_.settings, verify, output)));
      file.Commit();
    });
  }

  Row Finish(const Supervisor::Ending& ending) const {
    Row row;
    if (ending.cause == Supervisor::Cause::kDone) {
      row = Json::parse(std::ifstream(answer()));
      if (row.result && !options_.output_dir.empty()) KeepModel();
      if (!row.report.is_null()) row.report["verification"]["saved_input"] = KeepFailingInput();
    } else {
      row.failures = {FailureOf(ending, limits_, log())};
    }
    remove_all(folder_);
    row.name = entry_.name;
    row.known_failure = entry_.known_failure;
    row.seconds = std::round(ending.seconds * 1000) / 1000;
    row.peak_bytes = ending.peak_bytes;
    if (row.failures.empty() && !row.known_failure.empty()) {
      row.failures = {
          {"known_failure",
           absl::StrCat("passes, but the manifest expects it to fail (", row.known_failure, ")")}};
    }
    return row;
  }

 private:
  fs::path results() const { return folder_ / "results"; }
  fs::path failing_input() const { return folder_ / "mismatch"; }
  fs::path answer() const { return folder_ / "row.json"; }
  fs::path log() const { return folder_ / "log"; }

  fs::path destination() const { return options_.output_dir / OutputPathOf(entry_.name); }

  // With its external data.
  void KeepModel() const {
    create_directories(destination().parent_path());
    for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(results()), {})) {
      rename(file, destination().parent_path() / file.filename());
    }
  }

  // Returns where it is now. An earlier one stays, since a manifest may have come to name it.
  std::string KeepFailingInput() const {
    if (options_.output_dir.empty() || !exists(failing_input())) return {};
    create_directories(destination().parent_path());
    const std::string wish = destination().string() + ".mismatch";
    std::string place = wish;
    for (int n = 1; fs::exists(place); ++n) place = absl::StrCat(wish, ".", n);
    fs::rename(failing_input(), place);
    return place;
  }

  const Entry& entry_;
  const RunOptions& options_;
  fs::path folder_;
  Limits limits_;
};

// One of each is enough for a whole zoo.
void MoveExamples(Row& row, ZooReport& report) {
  if (!row.report.contains("examples")) return;
  for (Json& example : row.report["examples"]) {
    example["model"] = row.name;
    report.AddExample(example);
  }
  row.report.erase("examples");
}

}  // namespace

void PrepareOutputFolder(const fs::path& folder, const std::vector<Entry>& entries) {
  if (folder.empty()) return;
  create_directories(folder);
  // A link to a model is as precious as the model, so both places count.
  const auto place = [](const fs::path& file) {
    return weakly_canonical(absolute(file).parent_path()) / file.filename();
  };
  std::set<fs::path> models;
  for (const Entry& entry : entries) {
    std::error_code ignored;
    models.insert({place(entry.file), canonical(entry.file, ignored)});
  }
  for (const Entry& entry : entries) {
    const fs::path output = folder / OutputPathOf(entry.name);
    if (models.contains(place(output))) Fail("--output-dir would overwrite %s", output.string());
  }
}

void RunAll(const std::vector<Entry>& entries, const RunOptions& options,
            const HeldSignals& signals, Console& console, ZooReport& report) {
  const fs::path scratch = MakeScratchFolder(options.output_dir);
  const absl::Cleanup remove_scratch = [&] {
    std::error_code ignored;
    remove_all(scratch, ignored);
  };
  const auto job = [&](size_t id) { return Job(entries[id], options, scratch / absl::StrCat(id)); };
  Supervisor supervisor(signals);
  for (size_t next = 0; next < entries.size() || supervisor.running() > 0;) {
    for (; next < entries.size() && std::cmp_less(supervisor.running(), options.jobs); ++next) {
      job(next).Start(next, supervisor);
    }
    console.ShowProgress(report.models.size(), entries.size());
    for (const Supervisor::Ending& ending : supervisor.Poll()) {
      Row& row = report.models.emplace_back(job(ending.id).Finish(ending));
      MoveExamples(row, report);
      if (options.baseline) Compare(*options.baseline, row);
      console.Show(row);
    }
  }
  std::ranges::sort(report.models, {}, &Row::name);
}

}  // namespace onnxfold::zoo
