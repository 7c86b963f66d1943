// Where the last digits of a result matter.
#pragma once

#include "onnxfold/ir/model.h"

namespace onnxfold {

// Whether a Floor, a comparison or the like follows closely, so that the last digit may matter.
bool MayFeedStepFunction(const Value* value);

// Whether the elements of `value` lead, however indirectly, to a Floor, Ceil or Round, as the
// durations of a speech model do. A rewrite that only changes the last digits and saves little is
// not worth the chance that such a result changes by a whole step.
bool MayBeRoundedLater(const Value* value);

// Whether the target computes in fp16 or int8, whatever the model's types are.
bool RunsInLowPrecision(const Model& model);

}  // namespace onnxfold
