// How a data-dependent extent is laid out in a tensor of fixed size.
#pragma once

#include <functional>
#include <vector>

#include "onnxfold/rewrite/builder.h"

namespace onnxfold {

// Says which of `size` places along an axis hold valid rows. These are always in their original
// order, and the other places hold garbage. There are two forms:
//
//  - masked: the rows are wherever a mask is set. That costs nothing to enter, and is enough for
//    every operator that does not observe positions.
//  - compact: the rows come first.
//
// The values that describe the layout are built when first asked for, in the graph where it arose.
class Rows {
 public:
  using Recipe = std::function<const Value*()>;

  // The axes that were merged into this one, outermost first. `rows` is null for a static axis.
  struct Factor {
    Rows* rows;
    int64_t size;
  };

  struct Description {
    Dim extent;  // The number of valid rows, in the original's terms.
    int64_t size;
    int64_t bound;  // On the number of valid rows. At most `size`.
    bool is_compact;
    Recipe mask = {};   // Needed unless compact.
    Recipe count = {};  // At least one of the two is.
    std::vector<Factor> factors = {};

    static Description Counted(Dim extent, int64_t size, int64_t bound, const Value* count) {
      return {extent, size, bound, true, {}, [count] { return count; }};
    }
  };

  Rows(Builder& builder, Description description)
      : builder_(&builder), d_(std::move(description)) {}

  Dim extent() const { return d_.extent; }
  int64_t size() const { return d_.size; }
  int64_t bound() const { return d_.bound; }
  bool is_compact() const { return d_.is_compact; }
  const std::vector<Factor>& factors() const { return d_.factors; }

  // bool[size]: whether each place holds a valid row.
  const Value* Mask();
  // An int64 scalar.
  const Value* Count();
  // int64[size]: which valid row each place holds. Elsewhere, some number from 0 to size - 1.
  const Value* Ranks();
  // int64[bound]: the place of each valid row. Beyond the count, some other place.
  const Value* Places();

 private:
  const Value* RunningCount();

  Builder* builder_;
  Description d_;
  const Value* mask_ = nullptr;
  const Value* count_ = nullptr;
  const Value* running_count_ = nullptr;
  const Value* ranks_ = nullptr;
  const Value* places_ = nullptr;
};

// A value of the original graph as the static graph holds it.
struct Padded {
  const Value* value = nullptr;
  absl::InlinedVector<Rows*, 4> axes = {};  // Null for an axis without padding.

  static Padded Plain(const Value* value);

  bool has_padding() const;
  int rank() const { return static_cast<int>(axes.size()); }
  int64_t size(int axis) const { return value->dim(axis).constant(); }
  Padded With(const Value* other) const { return {other, axes}; }
};

// The same rows of one axis in another layout, which has the same count on every run that succeeds.
Padded MoveTo(Builder& b, Padded x, int axis, Rows* target);
// The first `size` rows, all taken as valid.
Padded MoveToPlain(Builder& b, Padded x, int axis, int64_t size);
// Where along an axis the rows with these numbers are. A number out of range gives some place.
const Value* PlacesOf(Builder& b, const Padded& x, int axis, const Value* row_numbers);
// The axis replaced by the rows with these numbers, which are laid out as `target`, if not null.
Padded Taken(Builder& b, Padded x, int axis, Rows* target, const Value* row_numbers);
// As MoveTo, except that a single row is repeated. Without a target, to `size` rows.
Padded Stretched(Builder& b, const Padded& x, int axis, Rows* target, int64_t size);
// The number of valid rows along any axis.
const Value* CountAlong(Builder& b, const Padded& x, int axis);

// Set in the valid places of those `axes` that are padded, and broadcasts to `x`. Null if none is.
const Value* ValidPlaces(Builder& b, const Padded& x, std::span<const int> axes);
const Value* ValidPlaces(Builder& b, const Padded& x);
// With a value that broadcasts in the padding of some axes, or of all.
// By Where, since garbage times 0 may be NaN.
Padded Fill(Builder& b, const Padded& x, std::span<const int> axes, const Value* scalar);
Padded Fill(Builder& b, const Padded& x, const Value* scalar);

}  // namespace onnxfold
