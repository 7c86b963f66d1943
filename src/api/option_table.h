// The options that are plain data, each defined once. The command line, the JSON form, the C API
// and Python's keyword arguments are all made from this table.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "onnxfold/options.h"

namespace onnxfold {

struct OptionRow {
  using Names = std::vector<std::string>;
  using Sizes = std::map<std::string, int64_t>;
  using Shapes = std::map<std::string, std::vector<int64_t>>;
  using Member = std::variant<bool Options::*, int Options::*, std::optional<int64_t> Options::*,
                              std::string Options::*, std::filesystem::path Options::*,
                              Names Options::*, Sizes Options::*, Shapes Options::*>;
  enum class Use : uint8_t {
    kReading,  // Says how to read a model, so everything that reads one has it.
    kOptimizing,
  };

  std::string_view key;  // In JSON and Python.
  std::string_view flag;
  std::string_view form;  // Of the flag's value.
  Member member;
  Use use;
  std::string_view help;
};

std::span<const OptionRow> OptionTable();

}  // namespace onnxfold
