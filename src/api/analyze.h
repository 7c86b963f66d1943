#pragma once

#include "ir/model.h"
#include "onnxfold/analysis.h"

namespace onnxfold {

Analysis Analyze(Model& model);

}  // namespace onnxfold
