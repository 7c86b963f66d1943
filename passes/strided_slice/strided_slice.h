// TensorFlow's StridedSlice, which is NumPy's basic indexing, into standard operators and back.
#pragma once

#include <string>
#include <vector>

#include "passes/rules.h"

namespace onnxfold {

inline constexpr const char* kStridedSlice = "StridedSlice";

Rule LowerStridedSlice();

// A sentence for each StridedSlice that the rule refuses.
std::vector<std::string> NotesOnStridedSlices(Model& model);

// Drops the rules that would turn a run of slices into something else.
void KeepRunsOfSlices(RuleSet& rules);

// Writes each run as one StridedSlice, with a local function for its body. No rule can see through
// those, so this comes last.
void EmitStridedSlices(Model& model);

}  // namespace onnxfold
