#pragma once

#include "onnxfold/rewrite/rule.h"

namespace onnxfold {

// Whether broadcasting `operand` against `x` provably leaves the shape of `x` as it is.
bool BroadcastsInto(const Value* operand, const Value* x);

// Replaces an elementwise node by one of its operands, unless the others widen that.
Outcome ReplaceByOperand(const Node& node, const Value* operand, Patch& patch);

}  // namespace onnxfold
