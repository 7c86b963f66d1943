#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "io/proto.h"
#include "onnxfold/ir/model.h"

namespace onnxfold {

// Smaller tensors stay in the proto, where shape inference can read them.
inline constexpr int64_t kSmallestWeight = 1024;

// The large initializers of an exported model, whose protos have no data yet, in file order.
using Weights = std::vector<std::pair<pb::TensorProto*, Tensor>>;

Weights ExportWithoutWeights(const Model& model, pb::ModelProto& proto);
// The same, but weights that can stay in their files of `data_folder` are done, and not returned.
Weights ExportForMemory(const Model& model, pb::ModelProto& proto,
                        const std::filesystem::path& data_folder);
void Export(const Model& model, pb::ModelProto& proto);

// For any attribute but a graph.
void ExportPlainAttribute(const Attribute& attribute, pb::AttributeProto& proto);

}  // namespace onnxfold
