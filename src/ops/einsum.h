#pragma once

#include <vector>

#include "onnxfold/ops/signature.h"

namespace onnxfold {

// For each label of an Einsum, the axes that carry it.
struct Equation {
  std::vector<Ports> summed;
  std::vector<Ports> kept;  // In the order of the output's axes.
};
Equation EquationOf(const Node& einsum);

// What the extents of one label's axes broadcast to.
Dim ExtentOfLabel(const Node& einsum, const Ports& ports);

}  // namespace onnxfold
