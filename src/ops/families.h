// The entries of each file in this folder, for the table in op_info.cc.
#pragma once

#include <vector>

#include "ops/op_info.h"

namespace onnxfold {

std::vector<OpInfo> ElementwiseOps();
std::vector<OpInfo> GeneratorOps();
std::vector<OpInfo> IndexingOps();
std::vector<OpInfo> LayoutOps();
std::vector<OpInfo> MatrixOps();
std::vector<OpInfo> ReductionOps();
std::vector<OpInfo> SelectionOps();
std::vector<OpInfo> SlicingOps();

}  // namespace onnxfold
