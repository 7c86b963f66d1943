// Exporters group and order arithmetic in many ways. These see what it computes.
#pragma once

#include <array>
#include <optional>

#include "onnxfold/ir/graph.h"

namespace onnxfold {

// The coefficients of 1, x, x^2 and x^3.
using Cubic = std::array<double, 4>;

// `value` as a polynomial in `x`, if it is made of nothing but `x` and scalars.
std::optional<Cubic> PolynomialIn(const Value* x, const Value* value);

// Equal to the digits with which people write constants, and that `type` keeps.
bool IsClose(const Cubic& a, const Cubic& b, DType type);

// A tree of Muls and scalar factors.
struct Monomial {
  double coefficient = 1;
  Values factors;
};
// Takes apart only the values that nothing else uses.
Monomial MonomialOf(const Node& root);

}  // namespace onnxfold
