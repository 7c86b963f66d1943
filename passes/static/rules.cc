#include "passes/masks/masks.h"
#include "passes/static/preparing.h"

namespace onnxfold {

void AddStaticRules(RuleSet& rules) {
  rules.preparing = {ScanToLoop(), IndexSequences(), JoinSequencesEarly(), CutRowsEarly(),
                     LimitNms()};
}

}  // namespace onnxfold
