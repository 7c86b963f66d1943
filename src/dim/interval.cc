#include "onnxfold/dim/interval.h"

namespace onnxfold {
namespace {

bool IsUnbounded(int64_t end) { return end == Interval::kNoLower || end == Interval::kNoUpper; }

int64_t SaturatingSum(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return a < 0 ? Interval::kNoLower : Interval::kNoUpper;
}

int64_t SaturatingProduct(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  int64_t product = 0;
  if (!IsUnbounded(a) && !IsUnbounded(b) && !__builtin_mul_overflow(a, b, &product)) return product;
  return (a < 0) != (b < 0) ? Interval::kNoLower : Interval::kNoUpper;
}

}  // namespace

Interval operator+(Interval a, Interval b) {
  return {a.has_lower() && b.has_lower() ? SaturatingSum(a.lo, b.lo) : Interval::kNoLower,
          a.has_upper() && b.has_upper() ? SaturatingSum(a.hi, b.hi) : Interval::kNoUpper};
}

Interval operator*(Interval a, Interval b) {
  const auto [lo, hi] = std::minmax({SaturatingProduct(a.lo, b.lo), SaturatingProduct(a.lo, b.hi),
                                     SaturatingProduct(a.hi, b.lo), SaturatingProduct(a.hi, b.hi)});
  return {lo, hi};
}

Interval FloorDiv(Interval a, Interval b) {
  const int64_t least = std::max<int64_t>(b.lo, 1);
  const int64_t most = std::max(b.hi, least);
  return {a.has_lower() ? FloorDiv(a.lo, a.lo < 0 ? least : most) : Interval::kNoLower,
          a.has_upper() ? FloorDiv(a.hi, a.hi < 0 ? most : least) : Interval::kNoUpper};
}

}  // namespace onnxfold
