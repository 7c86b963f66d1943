// Where regrouping arithmetic, though right in the reals, does harm.
#pragma once

#include "onnxfold/rewrite/rule.h"
#include "rewrite/rounding.h"

namespace onnxfold {

// For a rewrite of a value that MayFeedStepFunction.
inline Outcome RefuseForLastDigit(Patch& patch) {
  return patch.Refuse("a last digit may decide a later rounding or comparison");
}

// A small second addend is an epsilon that must survive, and a large first one that is taken away
// again rounds on purpose.
bool AddsHarmlessly(double first, double second);

// Whether a Mul or Add applied to `x` may be the end of a normalization or Gelu that is spelled
// out. ONNX Runtime fuses those itself, but only if they are whole.
bool MayEndRuntimeFusion(const Value* x);

}  // namespace onnxfold
