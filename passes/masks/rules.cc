#include "passes/masks/masks.h"

namespace onnxfold {

void AddMaskRules(RuleSet& rules) {
  rules.simplifying.insert(
      rules.simplifying.end(),
      {NonZeroToCompress(), CountBySum(), ConstantCompressToGather(), ScatterWholeRows(),
       MaskedUpdateToWhere(), TopKOfMaskedScores(), LimitNms()});
}

}  // namespace onnxfold
