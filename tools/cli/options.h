// The table of options, as a command line and back.
#pragma once

#include <string>
#include <vector>

#include "onnxfold/options.h"

namespace CLI {
class App;
}

namespace onnxfold::cli {

// Those that say how to read a model, which every command that reads one has.
void AddReadingOptions(CLI::App& app, Options& options);
// All of them.
void AddOptimizingOptions(CLI::App& app, Options& options);

// The arguments that give a child process these options, such as {"--static", "--dim=batch=1"}.
std::vector<std::string> ToArguments(const Options& options);

}  // namespace onnxfold::cli
