#pragma once

#include "onnxfold/ir/model.h"
#include "onnxfold/options.h"
#include "onnxfold/report.h"

namespace onnxfold {

// Everything between loading and saving. Leaves the sizes in bytes to the caller.
Report RunPipeline(Model& model, const Options& options);

}  // namespace onnxfold
