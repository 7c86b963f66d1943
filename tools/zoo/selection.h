// Which models of a zoo a run takes.
#pragma once

#include <string>
#include <vector>

#include "tools/zoo/entry.h"
#include "tools/zoo/report.h"

namespace onnxfold::zoo {

// A glob may match the name, its last part, or the path of its file, each with or without .onnx.
// No glob at all selects everything.
bool IsSelected(const std::string& name, const std::vector<std::string>& globs);

// Leaves the entries that `report.only` and `report.shard` select, the largest first, and puts into
// `report` what all shards together take.
void Select(std::vector<Entry>& entries, ZooReport& report);

}  // namespace onnxfold::zoo
