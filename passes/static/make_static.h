// Rewrites a model so that every tensor has a constant shape, and its results stay exact.
#pragma once

#include "onnxfold/ir/model.h"
#include "onnxfold/report.h"
#include "passes/static/limits.h"  // IWYU pragma: export

namespace onnxfold {

inline constexpr const char* kValidRowsKey = "onnxfold.valid_rows";
inline constexpr const char* kOverflowOutput = "onnxfold_overflow";

// Fails with kFailedPrecondition and a list of every obstacle. Leaves dead nodes for the next pass.
void MakeStatic(Model& model, RowLimits& limits, Report& report);

// For runtimes without random operators: each draw of a static model becomes an input.
void MakeRandomValuesInputs(Model& model, Report& report);

// Fails unless the finished model keeps the promise.
void CheckStatic(const Model& model);

Report::Cost CostOf(Model& model);

}  // namespace onnxfold
