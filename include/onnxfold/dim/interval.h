#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#pragma GCC visibility push(default)
namespace onnxfold {

// A closed range of integers. The limits of int64 stand for "unbounded", and arithmetic saturates.
struct Interval {
  static constexpr int64_t kNoLower = std::numeric_limits<int64_t>::min();
  static constexpr int64_t kNoUpper = std::numeric_limits<int64_t>::max();

  int64_t lo = kNoLower;
  int64_t hi = kNoUpper;

  static constexpr Interval Exactly(int64_t value) { return {value, value}; }
  static constexpr Interval NonNegative() { return {0, kNoUpper}; }

  bool has_lower() const { return lo != kNoLower; }
  bool has_upper() const { return hi != kNoUpper; }
  bool Contains(int64_t value) const { return lo <= value && value <= hi; }

  friend bool operator==(const Interval&, const Interval&) = default;
};

Interval operator+(Interval a, Interval b);
Interval operator*(Interval a, Interval b);
// The divisor is taken to be positive.
Interval FloorDiv(Interval a, Interval b);

inline Interval Hull(Interval a, Interval b) {
  return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
}

// Rounds towards minus infinity. `b` is positive.
inline int64_t FloorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

}  // namespace onnxfold
#pragma GCC visibility pop
