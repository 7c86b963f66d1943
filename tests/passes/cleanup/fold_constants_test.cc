#include "absl/strings/str_cat.h"
#include "tests/support/rewriting.h"
#include "tools/runtime/evaluator.h"

namespace onnxfold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(FoldConstants, FoldsArithmeticAndShapes) {
  ExpectRewrite("fold-constants", R"(
    g (float[2,3] x) => (int64[2] y) <int64 two = {2}> { s = Shape(x)  y = Mul(s, two) })",
                "g (float[2,3] x) => (int64[2] y) <int64[2] y = {4, 6}> {}");
}

TEST(FoldConstants, KeepsWeightsQuantized) {
  ExpectRefusal("fold-constants", "undo the quantization", R"(
    g () => (float[2] y) <int8[2] w = {1, 2}, float s = {0.5}> { y = DequantizeLinear(w, s) })");
}

TEST(FoldConstants, DoesNotBlowUpTheFile) {
  ExpectRefusal("fold-constants", "would add", R"(
    g () => (float[999,999] y) <int64[2] s = {999, 999}> { y = ConstantOfShape(s) })");
}

constexpr std::string_view kTranscendental = R"(
  g (float[2] x) => (float[2] y) <float[2] c = {1, 2}, float[2,2] m = {1, 2, 3, 4}> {
    a = Cos(c)  b = MatMul(a, m)  y = Add(x, b)
  })";

TEST(Evaluator, FoldsWhatHasNoKernel) {
  std::string bytes = Serialized(kTranscendental);
  Options options;
  options.evaluator = OnnxRuntimeEvaluator();
  const absl::StatusOr<Report> report = OptimizeSerialized(bytes, options);
  ASSERT_TRUE(report.ok()) << report.status();
  EXPECT_THAT(report->after.ops, ElementsAre(testing::Pair("Add", 1)));
  ExpectSameResults(Serialized(kTranscendental), bytes);
}

struct Asked {
  int times = 0;
  Report report = {};
};

Asked AskInVain(std::string_view model, const absl::Status& answer) {
  Asked asked;
  Options options;
  options.evaluator = [&](const auto& /*model*/, auto& /*outputs*/) {
    ++asked.times;
    return answer;
  };
  std::string bytes = Serialized(model);
  asked.report = OptimizeSerialized(bytes, options).value();
  return asked;
}

TEST(Evaluator, IsAskedOnceAboutANode) {
  EXPECT_EQ(AskInVain(kTranscendental, absl::InternalError("no")).times, 1);
  EXPECT_EQ(AskInVain(kTranscendental, absl::OkStatus()).times, 1);  // But without outputs.
}

TEST(Evaluator, LeavesANoteIfUnavailable) {
  const Asked asked = AskInVain(R"(
    g () => (float y, float z) <float c = {1}> { y = Cos(c)  z = Sin(c) })",
                                absl::UnavailableError("no runtime"));
  EXPECT_EQ(asked.times, 1);
  EXPECT_THAT(asked.report.notes, ElementsAre(HasSubstr("no runtime")));
}

TEST(Evaluator, IsSparedWhatIsRandomOrMayCrashIt) {
  for (const char* node :
       {"RandomUniformLike(f)", "Div(i, zeros)", "Einsum<equation=\"i->\">(none)",
        "Pad<mode=\"reflect\">(f, i)", "ReverseSequence(m, i)"}) {
    const std::string model = absl::StrCat(R"(
      g () => (y) <float[2] f = {1, 2}, int64[2] i = {2, 2}, int64[2] zeros = {0, 0},
                   float[0] none = {}, float[2,2] m = {1, 2, 3, 4}> { y = )",
                                           node, "}");
    EXPECT_EQ(AskInVain(model, absl::InternalError("no")).times, 0) << node;
  }
}

}  // namespace
}  // namespace onnxfold
