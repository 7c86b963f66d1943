#pragma once

#include "passes/rules.h"

namespace onnxfold {

Rule NonZeroToCompress();
Rule CountBySum();
Rule ConstantCompressToGather();
Rule ScatterWholeRows();
Rule MaskedUpdateToWhere();
Rule TopKOfMaskedScores();
Rule LimitNms();

}  // namespace onnxfold
