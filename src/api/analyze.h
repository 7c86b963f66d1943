#pragma once

#include "onnxfold/analysis.h"
#include "onnxfold/ir/model.h"

namespace onnxfold {

Analysis Analyze(Model& model);

}  // namespace onnxfold
