// Random operators. Two runs never draw the same, so both models are fed their draws.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxfold/ir/model.h"
#include "tools/runtime/datum.h"

namespace onnxfold::verify {

struct Draw {
  std::string name;   // Of the value that was drawn.
  std::string input;  // Where it is fed.
  DType type = DType::kFloat;
  // offset + scale * z, where z is standard normal, or uniform from 0 to 1.
  bool is_normal = false;
  double offset = 0;
  double scale = 1;
  // Draws of one number get the same z.
  int number = 0;
  std::optional<Ints> shape = {};
  // One z for all elements, which means the same however a dynamic shape is padded.
  bool is_splat = false;
  bool is_own_input = false;  // The model came with `input`, which then needs the whole shape.
};
using Draws = std::vector<Draw>;

// Makes each draw an input. The model is inferred.
Draws FeedDrawsFromInputs(Model& model);

// Numbers the draws of a result as their counterparts in the original: by name, and the rest in
// order. Those of `extra_inputs` that stand for a draw are moved among them.
void MatchDraws(const Draws& original, std::vector<const Value*>& extra_inputs, Draws& result);

void AddDraws(const Draws& draws, uint64_t seed, NamedData& feed);

}  // namespace onnxfold::verify
