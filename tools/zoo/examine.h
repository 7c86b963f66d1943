// What happens to one model, within its own process.
#pragma once

#include <filesystem>

#include "tools/verify/verify.h"
#include "tools/zoo/entry.h"
#include "tools/zoo/report.h"

namespace onnxfold::zoo {

// Optimizes into `output`, verifies, checks and measures. `shared` are the settings for all models.
Row Examine(const Entry& entry, const Settings& shared, const VerifyOptions& verify_options,
            const std::filesystem::path& output);

}  // namespace onnxfold::zoo
