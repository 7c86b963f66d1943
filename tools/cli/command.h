// What the commands have in common. Each is a file of its own, and is listed in main.cc.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "api/guard.h"
#include "io/output_file.h"
#include "onnxfold/ir/error.h"

namespace onnxfold::cli {

enum ExitStatus : uint8_t {
  kDone = 0,
  kFallsShort = 1,  // The model is not, or cannot be made, what was asked.
  kBadInput = 2,    // Bad usage, or a file that is unreadable or invalid.
};

// Runs once the arguments are parsed. It fails by throwing Error.
using Action = std::function<ExitStatus()>;

// Each declares a command's arguments on `app`.
Action DeclareOptimize(CLI::App& app);
Action DeclareInspect(CLI::App& app);
Action DeclareCheck(CLI::App& app);
Action DeclareVerify(CLI::App& app);
Action DeclareZoo(CLI::App& app);
Action DeclareRules(CLI::App& app);

// Opened before the work starts, so that a bad path fails the run while OUT is still as it was.
class ReportFile {
 public:
  // An empty `path` asks for no report. It must be none of `models` and `other_inputs`.
  ReportFile(const std::filesystem::path& path, std::initializer_list<std::filesystem::path> models,
             const std::vector<std::filesystem::path>& other_inputs = {});

  bool is_wanted() const { return file_.has_value(); }
  void Write(std::string_view text);

 private:
  std::optional<OutputFile> file_;
};

}  // namespace onnxfold::cli
