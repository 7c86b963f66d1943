// The operands of some operators, with defaults filled in and axes counted from the front. Each
// function throws Undecidable if what it needs is not known.
#pragma once

#include <optional>
#include <vector>

#include "onnxfold/dim/pool.h"
#include "onnxfold/ir/graph.h"

namespace onnxfold {

// From `first` up to but not including `last`.
std::vector<int> AxesBetween(int first, int last);

// The permutation that moves one axis, and keeps the order of the others.
std::vector<int> MovingAxis(int rank, int from, int to);

// The attribute "axis", for the operators that take it to be 0 where it is absent.
inline int AxisOf(const Node& node) { return node.input(0)->Axis(node.Int("axis", 0)); }

// Checks that each is in range, and that none repeats.
std::vector<int> NormalizeAxes(const Ints& axes, int rank);

// Output axis i is input axis permutation[i].
std::vector<int> PermutationOf(const Node& transpose);
// Ascending, and axes of the input.
std::vector<int> SqueezedAxes(const Node& squeeze);
// Ascending, and axes of the output.
std::vector<int> UnsqueezedAxes(const Node& unsqueeze);
// Ascending. For Reduce*, ArgMax and ArgMin, and for Softmax, LogSoftmax and Hardmax.
std::vector<int> ReducedAxes(const Node& node);

// Elements start, start + step, ... of one axis.
struct SliceRange {
  Dim start;  // In range unless the length is 0.
  int64_t step;
  Dim length;

  bool IsWholeOf(Dim extent) const {
    return length == extent && (step > 0 || extent.range().hi <= 1);
  }
};
struct SlicedAxis {
  int axis;
  std::optional<SliceRange> range;  // Absent if the step is unknown, or runtimes disagree.
};
std::vector<SlicedAxis> SlicedAxes(const Node& slice, DimPool& dims);

std::vector<Dim> SplitSizes(const Node& split, DimPool& dims);

struct Padding {
  Dim before;
  Dim after;

  bool is_zero() const { return before == 0 && after == 0; }
};
// One for each axis.
std::vector<Padding> PaddingOf(const Node& pad, DimPool& dims);

}  // namespace onnxfold
