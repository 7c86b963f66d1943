// What the forms of NonMaxSuppression share. One group is one class of one batch.
#pragma once

#include <cstdint>

#include "onnxfold/rewrite/builder.h"

namespace onnxfold {

struct Candidates {
  // One of these two is null: the boxes are either sorted already, or have their scores with them.
  const Value* order;    // int64[groups, boxes]: the places of the boxes, best first.
  const Value* scores;   // float[groups, boxes]
  const Value* live;     // float[groups, boxes]: 1 for a box that may be selected.
  const Value* corners;  // float[4, groups, boxes]: minus the two lower ends, then the two upper.

  int64_t groups() const { return live->dim(0).constant(); }
  int64_t boxes() const { return live->dim(1).constant(); }
};

// Both are [groups, steps].
struct Picks {
  const Value* positions;  // Among the candidates, and in range even where not valid.
  const Value* valid;
};

// Of the first axis.
std::pair<const Value*, const Value*> Halves(Builder& b, const Value* x);

// One box of each group in each step, in a Loop or written out.
Picks SelectGreedily(Builder& b, const Candidates& candidates, const Value* threshold,
                     int64_t steps, bool in_loop);
// By the operator itself, made to give `steps` rows for each group. The candidates are sorted.
Picks SelectNatively(Builder& b, const Candidates& candidates, const Value* threshold,
                     int64_t steps);

}  // namespace onnxfold
