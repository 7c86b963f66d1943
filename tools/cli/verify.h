// What the commands that verify have in common.
#pragma once

#include <vector>

#include "tools/cli/command.h"
#include "tools/verify/verify.h"

namespace onnxfold::cli {

// Returns those that mean nothing without a verification.
std::vector<CLI::Option*> AddVerifyOptions(CLI::App& app, VerifyOptions& options);

// Says on the standard error why it has not passed.
ExitStatus Conclude(const Verification& verification);

}  // namespace onnxfold::cli
