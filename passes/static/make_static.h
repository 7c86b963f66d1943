// Rewrites a model so that every tensor has a constant shape, and its results stay exact.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "onnxfold/ir/model.h"
#include "onnxfold/report.h"
#include "passes/static/limits.h"  // IWYU pragma: export

namespace onnxfold {

inline constexpr const char* kValidRowsKey = "onnxfold.valid_rows";
inline constexpr const char* kOverflowOutput = "onnxfold_overflow";

// Inputs without a fixed shape stop the run. They get sizes on trial, so that the same run can
// judge the operators too.
struct OpenInputs {
  std::vector<std::string> obstacles;
  std::set<const Node*> misfits;  // These reject those sizes, which is not their fault.
};

// Fails with kFailedPrecondition and a list of every obstacle. Leaves dead nodes for the next pass.
void MakeStatic(Model& model, RowLimits& limits, const OpenInputs& open, Report& report);

// For runtimes without random operators: each draw of a static model becomes an input.
void MakeRandomValuesInputs(Model& model, Report& report);

// ONNX Runtime's converter to fp16 and its quantizer tell nodes apart by their names.
void NameNodes(Model& model);

// Fails unless the finished model keeps the promise.
void CheckStatic(const Model& model);

Report::Cost CostOf(Model& model);

}  // namespace onnxfold
