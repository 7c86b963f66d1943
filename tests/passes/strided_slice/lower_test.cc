// ONNX Runtime cannot run the originals, so tests/python compares the results with NumPy.
#include "absl/strings/substitute.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr std::string_view kRule = "lower-strided-slice";

std::string Slicing(std::string_view attributes, std::string_view strides = "1, 1") {
  return absl::Substitute(R"(
    g (float[N, 4] x) => (float[] y)
    <int32[2] begin = {1, 1}, int32[2] end = {3, 3}, int32[2] strides = {$1}> {
      y = tf.StridedSlice <$0> (x, begin, end, strides)
    })",
                          attributes, strides);
}

std::string Optimized(std::string_view text, const Options& options = {}) {
  std::string bytes = Serialized(text);
  EXPECT_TRUE(OptimizeSerialized(bytes, options).ok());
  return Canonical(*LoadSerialized(bytes));
}

TEST(LowerStridedSlice, GivesOneSlice) {
  EXPECT_EQ(Optimized(Slicing("begin_mask = 1, end_mask = 2", "1, -1")), Canonical(*ParseModel(R"(
    g (float[N, 4] x) => (float[] y)
    <int64[2] s = {0, 1}, int64[2] e = {3, -9223372036854775808}, int64[2] a = {0, 1},
     int64[2] t = {1, -1}> {
      y = Slice(x, s, e, a, t)
    })")));
}

TEST(LowerStridedSlice, IndexesByAComputedScalarWithOneGather) {
  EXPECT_EQ(Optimized(R"(
    g (float[N, 4] x, int64 i) => (float[] y) <int64[1] zero = {0}, int64[1] one = {1}> {
      begin = Unsqueeze(i, zero)
      end = Add(begin, one)
      y = tf.StridedSlice <shrink_axis_mask = 1> (x, begin, end, one)
    })"),
            Canonical(*ParseModel(R"(
    g (float[N, 4] x, int64 i) => (float[] y) { y = Gather <axis = 0> (x, i) })")));
}

TEST(LowerStridedSlice, DistrustsAStaleShape) {
  EXPECT_THAT(Optimized(R"(
    g (float[5] x) => (float[9] y) <int64[1] one = {1}> {
      y = tf.StridedSlice <end_mask = 1> (x, one, one, one)
    })"),
              HasSubstr("= Slice("));
}

TEST(LowerStridedSlice, RefusesWhatTensorFlowWould) {
  ExpectRefusal(kRule, "more than one ellipsis", Slicing("ellipsis_mask = 3"));
  ExpectRefusal(kRule, "stride of 0", Slicing("end_mask = 0", "1, 0"));
  ExpectRefusal(kRule, "more axes", R"(
    g (float x) => (float[] y) <int64[1] one = {1}> { y = tf.StridedSlice(x, one, one, one) })");
}

TEST(LowerStridedSlice, RefusesAnotherOperatorOfThatName) {
  ExpectRefusal(kRule, "not TensorFlow's", Slicing("begin_mask = [1, 0]"));
  ExpectRefusal(kRule, "not TensorFlow's", Slicing("axes = 1"));
}

TEST(LowerStridedSlice, RefusesVectorsOfAnUnknownLength) {
  ExpectRefusal(kRule, "known length", R"(
    g (float[4, 4] x, int64[L] v) => (float[] y) { y = tf.StridedSlice(x, v, v, v) })");
}

TEST(LowerStridedSlice, SaysWhyANodeStays) {
  std::string bytes = Serialized(Slicing("end_mask = 0", "2, 1"), 7);
  const absl::StatusOr<Report> report = OptimizeSerialized(bytes);
  ASSERT_TRUE(report.ok());
  EXPECT_THAT(report->notes, Contains(testing::ContainsRegex("stays: .* needs --opset")));
}

}  // namespace
}  // namespace onnxfold
