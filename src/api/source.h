// The entry points for any mix of files and memory, on which the C++, C and Python ones are built.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "io/load.h"
#include "onnxfold/onnxfold.h"

namespace onnxfold {

// A file, or a serialized model.
using Source = std::variant<std::filesystem::path, std::string_view>;
// A file, or a function that provides so many bytes for the serialized result.
using Destination = std::variant<std::filesystem::path, std::function<char*(size_t)>>;

// Sees the result before it is saved. If it says no, `destination` stays as it is.
using Approval = std::function<bool(const Model&, Report&)>;

absl::StatusOr<Report> OptimizeSource(const Source& source, const Destination& destination,
                                      const Options& options, const Approval& approve = {});
absl::StatusOr<Analysis> AnalyzeSource(const Source& source, const Options& options);
absl::StatusOr<std::vector<Finding>> CheckSource(const Source& source, const Options& options);

// For messages. Empty for a model in memory.
std::string NameOf(const Source& source);

LoadOptions LoadOptionsOf(const Options& options);
// With Options::operators attached to their nodes. It fails by throwing.
std::unique_ptr<Model> LoadSource(const Source& source, const Options& options);

}  // namespace onnxfold
