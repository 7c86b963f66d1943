#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "passes/layout/pieces.h"

namespace onnxfold {

// What consecutive Slices, constant Gathers, Squeezes and Unsqueezes take from one tensor.
class Run {
 public:
  // There is one for each axis of the source, and one for each new axis.
  struct Entry {
    enum class Kind : uint8_t { kRange, kRangeOfReversed, kIndex, kNewAxis };

    Kind kind;
    Builder::Cut cut = {};  // Slice and NumPy read it alike.
    SliceRange range = {};  // Of the source, as it is.
  };

  // Takes all of `source`.
  explicit Run(const Value* source);

  // With a node that reads the run's result. Nothing if that is no longer one indexing.
  std::optional<Run> Extended(const Node& node, DimPool& dims) const;

  const Value* source() const { return source_; }
  const std::vector<Entry>& entries() const { return entries_; }
  // Reshapes of unit axes join a run, but do not make one.
  bool has_only_reshapes() const { return has_only_reshapes_; }

 private:
  std::vector<Entry>::iterator EntryOf(int result_axis);
  bool Append(const Node& node, DimPool& dims);
  bool AppendReshape(const Shape& from, const Shape& to);
  bool Narrow(const Builder::Cut& cut, const SliceRange& range);
  bool Drop(int result_axis);

  const Value* source_;
  std::vector<Entry> entries_;
  bool has_only_reshapes_ = true;
};

}  // namespace onnxfold
