// Measures how far rounding alone can move a model's outputs. No tolerance can stand in for that:
// one ulp may cross a threshold, reorder a TopK, or be amplified a millionfold.
#pragma once

#include <memory>

#include "tools/verify/subject.h"

namespace onnxfold::verify {

// The original, with errors of a few ulps added wherever the result computes differently.
class NoisyTwin {
 public:
  static constexpr int kRuns = 24;

  NoisyTwin(Lab& lab, const Subject& original, const Model& result);

  // Each `run` has other errors, and the later ones larger. An odd one has the opposite of the
  // errors before it, so that one of the two crosses a threshold that is near.
  absl::StatusOr<Results> Run(NamedData feed, int run);

 private:
  const Lab* lab_;
  const Subject* original_;
  std::unique_ptr<Worker> worker_;
};

}  // namespace onnxfold::verify
