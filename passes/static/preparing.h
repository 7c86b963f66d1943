// Rules that run only for --static, just before the lowering. They may add nodes.
#pragma once

#include "passes/rules.h"

namespace onnxfold {

Rule ScanToLoop();
Rule IndexSequences();
Rule JoinSequencesEarly();
Rule CutRowsEarly();

}  // namespace onnxfold
