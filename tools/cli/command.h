#pragma once

#include <filesystem>
#include <variant>

#include "onnxfold/options.h"

namespace onnxfold::cli {

enum ExitStatus : uint8_t {
  kDone = 0,
  kFallsShort = 1,  // The model cannot be made what was asked.
  kBadInput = 2,    // Bad usage, or a file that is unreadable or invalid.
};

struct Command {
  enum class Kind : uint8_t { kOptimize, kInspect, kRules };

  Kind kind = Kind::kOptimize;
  std::filesystem::path input;
  std::filesystem::path output;
  std::filesystem::path json;
  Options options;
  bool is_quiet = false;
  bool is_markdown = false;
};

// A status if there is nothing left to do, as after --help or a usage error.
std::variant<Command, ExitStatus> ParseCommandLine(int argc, char** argv);

}  // namespace onnxfold::cli
