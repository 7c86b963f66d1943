// What the padding holds where an operator reads it.
//
// For a target that runs in fp16 or int8 that matters everywhere, since an infinity or a stray
// number there spoils the calibration of the whole tensor. The padding of every value is then a
// copy of its first valid row, which work on single rows preserves at no cost, and what stands in
// for an infinity is taken from the data. No result depends on the copies being there.
#pragma once

#include <vector>

#include "onnxfold/ops/signature.h"
#include "passes/static/rows.h"

namespace onnxfold {

// With the first valid row in the padding of some axes, or `fallback` if there is none.
Padded FillWithCopies(Builder& b, Padded x, std::span<const int> axes, const Value* fallback);
// In low precision with copies in all its padding, and otherwise as it is.
Padded Tamed(Builder& b, const Padded& x);
// For an operator that may fail on garbage, but neither on a valid row nor on `safe`.
Padded Guarded(Builder& b, const Padded& x, const Value* safe);
// What is no better than any valid row along `axes`, and broadcasts to `x`. It is neutral to an
// operator that only compares. `worst` is kLowest or kHighest.
const Value* Loser(Builder& b, const Padded& x, const std::vector<int>& axes, Neutral worst);
Padded FillWithLosers(Builder& b, const Padded& x, const std::vector<int>& axes, Neutral worst);

// Of the valid rows along some axes. Of none it is 0, as in ONNX Runtime.
const Value* MeanOver(Builder& b, const Padded& x, const std::vector<int>& axes, bool keep_dims);

}  // namespace onnxfold
