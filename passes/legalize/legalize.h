// Other ways to compute a node, for a target that objects to it.
//
// A form need not be fit for the target itself. Its nodes are legalized in turn, and it is taken
// only if that leaves nothing new to object to, so a node is mended wholly or not at all.
#pragma once

#include <string_view>
#include <vector>

#include "passes/legalize/mending.h"
#include "target/objections.h"

namespace onnxfold {

struct Form {
  std::vector<Op> ops;  // Empty for all.
  // A value for each output, or null for one that it cannot give. Throws Undecidable if the form
  // does not apply.
  Values (*build)(Mending&);
};

struct Legalization {
  std::string_view name;
  std::string_view summary;
  std::vector<Objection::Kind> cures;
  std::vector<Form> forms;  // The first that works is taken.
};

Legalization DropDefaultAttributes();
Legalization StateScoreThreshold();
Legalization AvoidEmptyTensors();
Legalization NarrowSentinels();
Legalization WrapNegativeIndices();
Legalization UnscalarIndices();
Legalization FlattenIndexing();
Legalization SliceToGather();
Legalization PlainCumSum();
Legalization SplitToSlices();
Legalization ReshapingToReshape();
Legalization WriteOutDims();
Legalization ExpandOperands();
Legalization LowerRank();
Legalization ChangeType();
Legalization Decompose();

// Nodes with subgraphs have no forms.
Rule IfToWhere();
Rule CopyForwardedInputs();
Rule CarryStackedOutputs();
Rule NarrowTripCount();

// The constant with its elements brought within int32. Anything else comes back as it is.
const Value* Saturated(Builder& b, const Value* x);

// For LowerRank.
Values MergeAxes(Mending& m);

// For Decompose.
std::vector<Form> ArithmeticForms();
std::vector<Form> LayerForms();
std::vector<Form> LayoutForms();
std::vector<Form> RecurrentForms();

}  // namespace onnxfold
