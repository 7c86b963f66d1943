// Sees through the many ways in which exporters spell "the positions where a mask is set".
#pragma once

#include <optional>
#include <vector>

#include "onnxfold/rewrite/builder.h"

namespace onnxfold {

// An integer tensor with one row for each nonzero element of `mask`, in order, whose other entries
// are weighted sums of that element's coordinates.
struct Coordinates {
  // One weight for each axis of the mask.
  using Column = std::vector<Dim>;

  const Value* mask;
  int row_axis;
  std::vector<Column> columns;  // The entries of one row, in row-major order.

  // The one column is the element's position in the flattened mask.
  bool AreFlatPositions() const;
  // Column i is coordinate i.
  bool AreInOrder() const;
};

// Looks up from `value` to a NonZero.
std::optional<Coordinates> CoordinatesOf(const Value* value, DimPool& dims);

// The value that `value` is a reshaping of, or itself.
const Value* Unreshaped(const Value* value);
// The first value whose elements are zero just where those of `mask` are, in the same order.
const Value* OriginOfMask(const Value* mask);

// The slices of `data` that a mask picks. The mask covers the `depth` axes from `axis` on.
struct Selection {
  const Value* data;
  const Value* mask;
  int axis;
  int depth;
  // The result has one axis in place of those, and this many axes of extent 1 around that one.
  int units_before = 0;
  int units_after = 0;
};

// For a Compress, and for a Gather or GatherND by the coordinates of a mask.
std::optional<Selection> AsSelection(const Node& node, DimPool& dims);

// The data with the axes that the mask covers as one. Throws Undecidable if that cannot be said.
const Value* FlattenCovered(Builder& builder, const Selection& selection);
// The mask as a vector of bool.
const Value* FlatCondition(Builder& builder, const Value* mask);

}  // namespace onnxfold
