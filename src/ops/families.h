// The entries of each file in this folder, for the table in op_info.cc.
#pragma once

#include <vector>

#include "onnxfold/ops/op_info.h"

namespace onnxfold {

std::vector<OpInfo> ConvolutionOps();
std::vector<OpInfo> EinsumOps();
std::vector<OpInfo> ElementwiseOps();
std::vector<OpInfo> GeneratorOps();
std::vector<OpInfo> IndexingOps();
std::vector<OpInfo> LayoutOps();
std::vector<OpInfo> MatrixOps();
std::vector<OpInfo> NormalizationOps();
std::vector<OpInfo> QuantizationOps();
std::vector<OpInfo> ReductionOps();
std::vector<OpInfo> ResamplingOps();
std::vector<OpInfo> SelectionOps();
std::vector<OpInfo> SequenceModelOps();
std::vector<OpInfo> SlicingOps();

// One of ONNX Runtime's own operators. No schema has checked such a node, so its description takes
// nothing about its operands for granted.
inline OpInfo Microsoft(std::string_view type, Description describe) {
  return {.type = type, .describe = describe, .domain = "com.microsoft"};
}

}  // namespace onnxfold
