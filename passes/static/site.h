// The lowering of one node. Most operators need no rule of their own: their Signature says which
// axes must share a layout, and what the padding must hold in front of them.
#pragma once

#include <optional>
#include <vector>

#include "onnxfold/ops/op_info.h"
#include "passes/static/scope.h"

namespace onnxfold {

class Site {
 public:
  Site(Scope& scope, const Node& node, const Signature& signature);

  Scope& scope;
  Builder& b;
  const Node& node;
  const Signature& signature;
  std::vector<Padded> inputs;

  // Gives the axes of each link one layout. Rules start with this, unless they ignore the links.
  void Align();
  // Gives some axes of equal extent one layout, and returns it.
  Rows* Unify(const Ports& ports, Dim extent, bool broadcasts = false);
  void Compact(Port port) { inputs[port.input] = scope.Compacted(inputs[port.input], port.axis); }
  // Puts the neutral value where the operator would combine padding with valid rows.
  void Neutralize();
  void MakeGuardedInputsSafe();
  // Whether the axis is padded, and in no link.
  bool ObservesPadding(int input, int axis) const;
  // Whether the extent is a symbol of the node's own, whose count its rule has to Measure.
  bool Introduces(Dim extent) const;

  Values InputValues() const;
  // `value` as an output, with the layouts of its linked axes. The rule sets those of the others.
  Padded Result(const Value* value, int output = 0);
  void Bind(Padded result, int output = 0) { scope.Bind(node.output(output), std::move(result)); }
  // The node itself, on the inputs as they now are.
  void BindClone();

  // The extent of an axis of an output, in the original's terms.
  Dim extent(int axis, int output = 0) const { return node.output(output)->dim(axis); }

 private:
  std::vector<Rows*> link_layouts_;
};

void Lower(Scope& scope, const Node& node);

bool HasComputedShapeOperand(const Node& node);

// Aligns, neutralizes, guards and clones. Throws Obstacle if the operator observes a padded axis.
void LowerBySignature(Site& site);

// The layout in which the rows that a mask of the original selects stay in place.
Rows* SelectedBy(Scope& scope, const Value& mask, Dim extent);
// Axes [first, last) as one.
Padded Merged(Scope& scope, const Padded& x, int first, int last);

// The operators that observe positions, take a shape from an operand, or mind what padding holds.

// sources.cc
void LowerNonZero(Site& site);
bool TryLowerSelection(Site& site);
void LowerTopK(Site& site);
void LowerRange(Site& site);
void LowerConstantOfShape(Site& site);
void LowerShape(Site& site);
// unique.cc, nms.cc
void LowerUnique(Site& site);
void LowerNonMaxSuppression(Site& site);
// reshape.cc
void LowerReshape(Site& site);
void LowerExpand(Site& site);
void LowerTile(Site& site);
// slicing.cc
void LowerConcat(Site& site);
void LowerSlice(Site& site);
void LowerSplit(Site& site);
void LowerPad(Site& site);
// indexing.cc
void LowerGather(Site& site);
void LowerGatherND(Site& site);
void LowerGatherElements(Site& site);
void LowerScatterND(Site& site);
void LowerScatterElements(Site& site);
// reductions.cc
void LowerReduction(Site& site);
void LowerMean(Site& site);
void LowerArgExtreme(Site& site);
void LowerSoftmax(Site& site);
void LowerByPosition(Site& site);
// elementwise.cc
void LowerCast(Site& site);
void LowerDivision(Site& site);
void LowerPartialFunction(Site& site);
// products.cc, windows.cc
void LowerEinsum(Site& site);
void LowerQuantizedProduct(Site& site);
void LowerWindows(Site& site);
// layers.cc, resize.cc
void LowerLayerNormalization(Site& site);
void LowerGroupNormalization(Site& site);
void LowerMeanVarianceNormalization(Site& site);
void LowerRecurrent(Site& site);
void LowerLoss(Site& site);
void LowerOneHot(Site& site);
void LowerResize(Site& site);
// control_flow.cc
void LowerControlFlow(Scope& scope, const Node& node);

}  // namespace onnxfold
