// The members of Options as command-line options.
#pragma once

#include <CLI/CLI.hpp>

#include "onnxfold/options.h"

namespace onnxfold::cli {

// Those that say how to read a model, which every command that reads one has.
void AddReadingOptions(CLI::App& app, Options& options);
// All of them.
void AddOptimizingOptions(CLI::App& app, Options& options);

}  // namespace onnxfold::cli
