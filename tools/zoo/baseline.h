// The measures that each model's result had when someone last accepted them.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tools/zoo/report.h"

namespace onnxfold::zoo {

using Baseline = std::map<std::string, Measures>;

Baseline ReadBaseline(const std::filesystem::path& path);

// Fails a row that got worse, or that the baseline lacks.
void Compare(const Baseline& baseline, Row& row);
// The same for each row, in place of an earlier comparison. A row without a model is a problem.
void Compare(const Baseline& baseline, ZooReport& report);
void ForgetComparison(ZooReport& report);

// Writes the rows of the models that have a result, and leaves all others. Only a run that is no
// shard removes those without a model. After a problem nothing is written.
void UpdateBaseline(const std::filesystem::path& path, ZooReport& report);

}  // namespace onnxfold::zoo
