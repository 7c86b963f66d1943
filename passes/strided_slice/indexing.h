// NumPy's basic indexing, in standard operators.
#pragma once

#include <vector>

#include "onnxfold/rewrite/builder.h"

namespace onnxfold {

// Operands are int64 scalars. Negative axes count from the end, for a tensor of unknown rank.
struct Indexing {
  // begin:end:stride, of which an omitted bound is null.
  struct Range {
    int axis;
    const Value* begin;
    const Value* end;
    const Value* stride;
  };
  struct Index {
    int axis;
    const Value* position;
  };

  std::vector<Range> ranges;
  std::vector<Index> indices;  // From the first axis to the last.
  std::vector<int> new_axes;   // Of the result.
};

const Value* Indexed(Builder& builder, const Value* x, const Indexing& indexing);

}  // namespace onnxfold
