#pragma once

#include "onnxfold/ir/graph.h"

namespace onnxfold {

// Whether the elements of `value` lead, however indirectly, to a Floor, Ceil or Round, as the
// durations of a speech model do. A rewrite that only changes the last digits and saves little is
// not worth the chance that such a result changes by a whole step.
bool MayBeRoundedLater(const Value* value);

}  // namespace onnxfold
