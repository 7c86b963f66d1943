#pragma once

#include <vector>

#include "tools/zoo/report.h"

namespace onnxfold::zoo {

// The report of a whole zoo from those of its shards, of which there is at least one. A shard or a
// model that is missing or there twice is a problem, and so are shards of different runs.
ZooReport Merge(const std::vector<ZooReport>& shards);

}  // namespace onnxfold::zoo
