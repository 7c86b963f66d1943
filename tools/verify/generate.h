#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tools/runtime/datum.h"
#include "tools/verify/domain.h"
#include "tools/verify/sizes.h"
#include "tools/verify/weights.h"

namespace onnxfold::verify {

// Makes inputs from a seed. Trials differ in their sizes and scales, so that masks come out empty,
// partial and full.
class Generator {
 public:
  // With more caution the values keep further from what a model may reject, and show less.
  static constexpr int kMostCaution = 5;

  struct Attempt {
    int trial = 0;
    int plan = 0;  // Of SizeChooser.
    int caution = 0;
  };

  // Indices into a table seek out its rows that have `changed`.
  Generator(Model& original, const std::vector<const Value*>& inputs,
            const std::vector<ChangedWeight>& changed, uint64_t seed);

  // Nothing if the plan does not suit the model.
  std::optional<NamedData> Make(Attempt attempt) const;
  // Whether its floats are far larger than a model's inputs tend to be.
  static bool IsHuge(const NamedData& inputs);

 private:
  struct Input {
    const Value* value;
    std::vector<Domain> columns;
    std::optional<Tensor> default_value;
  };

  std::vector<Input> inputs_;
  SizeChooser sizes_;
  uint64_t seed_;
};

}  // namespace onnxfold::verify
