#pragma once

#include <filesystem>
#include <vector>

#include "tools/verify/verify.h"
#include "tools/zoo/baseline.h"
#include "tools/zoo/console.h"
#include "tools/zoo/entry.h"
#include "tools/zoo/report.h"
#include "tools/zoo/supervisor.h"

namespace onnxfold::zoo {

struct RunOptions {
  Settings settings;     // For all models.
  VerifyOptions verify;  // For what Settings lacks, such as the runtime.
  int jobs = 1;
  std::filesystem::path output_dir;  // If empty, the results are not kept.
  std::optional<Baseline> baseline;  // That each row is compared with.
};

// Makes the folder, if one is given. Fails if a result would take the place of a model.
void PrepareOutputFolder(const std::filesystem::path& folder, const std::vector<Entry>& entries);

// Examines each model in a process of its own, starting them in order, and adds their rows to
// `report` and to `console`.
void RunAll(const std::vector<Entry>& entries, const RunOptions& options,
            const HeldSignals& signals, Console& console, ZooReport& report);

}  // namespace onnxfold::zoo
