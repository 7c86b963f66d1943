// Ways of linking axes that several descriptions share.
#pragma once

#include <span>

#include "onnxfold/ops/signature.h"

namespace onnxfold {

// Passes `ports`, less those of omitted inputs, together with `repeated`, which broadcast to them
// if they exist. The axis is unlinked if it is not known whether one of those has the extent 1.
Axis PassBeside(Signature& s, Ports ports, const Ports& repeated = {});

// Passes the first `count` axes of input 0, to which the inputs `repeated` broadcast. The rest come
// back unlinked.
Axes PassLeading(Signature& s, int count, std::span<const int> repeated = {});

// An attribute that is an extent. Throws Undecidable unless it is there and positive.
Dim ExtentAttribute(const Node& node, std::string_view name, int64_t fallback = 0);

// The type that an attribute names by its number.
inline DType TypeAttribute(const Node& node, std::string_view name, DType fallback) {
  const int64_t number = node.Int(name, 0);
  return number != 0 ? DTypeFromNumber(number) : fallback;
}

// For an operator whose output is shaped like input 0, and that observes every position.
void DescribeSameShape(Signature& s);

}  // namespace onnxfold
