#pragma once

#include <memory>

#include "onnxfold/options.h"
#include "onnxfold/report.h"
#include "rewrite/pass_manager.h"

namespace onnxfold {

// Fills Report::examples, if the options ask for that.
std::unique_ptr<Observer> NewExampleRecorder(const Options& options, Report& report);

}  // namespace onnxfold
