#pragma once

#include <cstdint>

#include "dim/dim.h"

namespace onnxfold {

// Raises the lower end of a dim's range, for good. Expressions that contain the dim follow when
// they are next built. Does nothing if the range would become empty.
void AssumeAtLeast(Dim dim, int64_t least);

}  // namespace onnxfold
