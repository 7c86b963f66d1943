#pragma once

#include "io/proto.h"
#include "onnxfold/ir/file.h"

namespace onnxfold {

// Parses a model but seeks past the data of its large tensors, which then refer to their place in
// the file as if it were external data. The file must be seekable, and within kLargestProto.
void ReadWithoutWeights(const InputFile& file, pb::ModelProto& model);

}  // namespace onnxfold
