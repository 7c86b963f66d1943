#include "onnxfold/dim/dim.h"

#include <gtest/gtest.h>

#include "onnxfold/dim/pool.h"

namespace onnxfold {
namespace {

class Dims : public testing::Test {
 protected:
  DimPool pool;
  Dim b = pool.Intern(Symbol{.name = "b"});
  Dim s = pool.Intern(Symbol{.name = "s"});
};

TEST_F(Dims, PolynomialsAreCanonical) {
  EXPECT_EQ((b + s) * (b - s), b * b - s * s);
  EXPECT_EQ(b + 1 - b, 1);
  EXPECT_EQ(ExactDiv(b * s * 6 + b * 3, s * 2 + 1), b * 3);
  EXPECT_EQ(ExactDiv(b * s + 1, b), std::nullopt);
}

TEST_F(Dims, NestedDivisionsMerge) {
  EXPECT_EQ(FloorDiv(FloorDiv(s, 2), 3), FloorDiv(s, 6));
  EXPECT_EQ(FloorDiv(s * 4 + 1, 2), s * 2);
  EXPECT_EQ(CeilDiv(CeilDiv(s, 2), 2), CeilDiv(s, 4));
}

TEST_F(Dims, BroadcastIsNotMax) {
  EXPECT_NE(Broadcast(b, s), Max(b, s));
  EXPECT_EQ(Broadcast(b, 1), b);
  EXPECT_EQ(Broadcast(Broadcast(b, s), s), Broadcast(s, b));
  EXPECT_EQ(Broadcast(s, Min(s, 64)), s);
}

TEST_F(Dims, OverflowIsUndecidable) { EXPECT_THROW(b * (int64_t{1} << 62) * 4, Undecidable); }

TEST_F(Dims, AnAssumptionReachesExpressionsThatAreBuiltAgain) {
  const Dim size = b * s;
  const Dim capped = Min(s, 64);
  EXPECT_NE(NonzeroOr(s, 4), s);
  pool.AssumeAtLeast(b, 1);
  pool.AssumeAtLeast(s, 1);
  EXPECT_EQ(NonzeroOr(s, 4), s);
  EXPECT_EQ(b * s, size);
  EXPECT_EQ(size.range().lo, 1);
  EXPECT_EQ(Min(s, 64), capped);
  EXPECT_EQ(capped.range().lo, 1);
}

}  // namespace
}  // namespace onnxfold
