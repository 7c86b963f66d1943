#pragma once

#include "passes/rules.h"

namespace onnxfold {

Rule NonZeroToCompress();
Rule CountBySum();
Rule ConstantCompressToGather();
Rule MaskedUpdateToWhere();
Rule TopKOfMaskedScores();
Rule LimitNms();

}  // namespace onnxfold
