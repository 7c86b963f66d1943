// A file names a graph output by naming its value, which not every value allows.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "onnxfold/ir/model.h"

namespace onnxfold {

// A constant this small is written once for each graph, and each output, that needs it.
inline bool IsWorthCopying(const Tensor& tensor) { return tensor.byte_size() <= 256; }

// For each output of `graph`, whether the writer has to put an Identity in front of it.
std::vector<bool> OutputsNeedingIdentity(const Model& model, const Graph& graph);

// The nodes of the model as written, by type, with those of subgraphs. Constants are not counted.
std::map<std::string, int64_t> CountOps(const Model& model);

}  // namespace onnxfold
