#pragma once
#include "ir/model.h"
#include "onnxfold/report.h"
namespace onnxfold {
struct RowLimits {
  RowLimits(Model&, const std::map<std::string, int64_t>&) {}
};
inline void MakeStatic(Model&, const RowLimits&, Report&) {}
inline Report::Cost CostOf(const Model&) { return {}; }
}  // namespace onnxfold
