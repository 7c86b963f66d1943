// Expand and ConstantOfShape, seen as one operator.
#pragma once

#include <optional>

#include "onnxfold/rewrite/builder.h"

namespace onnxfold {

struct Expansion {
  const Value* source;  // Its rank is known.
  const Value* target;
};

// Nothing unless one of the two operators gives the value.
std::optional<Expansion> ExpansionOf(const Value* value, Builder& builder);

// A ConstantOfShape if the source is a known scalar.
const Value* Expand(Builder& builder, Expansion expansion);

}  // namespace onnxfold
