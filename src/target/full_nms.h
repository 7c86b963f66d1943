#pragma once

#include "onnxfold/ir/model.h"

namespace onnxfold {

// Gives a constant shape to each NonMaxSuppression that provably fills all its rows, and of which
// only those are read. Inference must not know this: rules would then drop the Gather that keeps a
// runtime's longer buffer from being seen.
void DeclareFullNms(Model& model);

}  // namespace onnxfold
