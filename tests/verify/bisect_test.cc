// Optimizing with a verification, and rules that are wrong on purpose.
#include <unistd.h>

#include <fstream>

#include "absl/strings/str_cat.h"
#include "tests/support/rewriting.h"
#include "tools/verify/verify.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr const char* kModel = R"(
  g (float[N,4] x, float[N,4] z) => (float[N,4] y) {
    a = Identity(x)  b = Neg(a)  c = Neg(b)
    [harmless] d = Sub(c, x)
    e = Identity(d)
    [culprit] f = Sub(e, z)
    g = Neg(f)  h = Neg(g)  y = Identity(h)
  })";

// Right only where both operands are equal.
const Rule kSwapOperands{"swap-operands", "", {Op::kSub}, [](const Node& root, Patch& patch) {
                           const Value* negated = patch.Add(Op::kNeg, {root.input(0)});
                           return patch.Replace(root,
                                                patch.Add(Op::kSum, {root.input(1), negated}));
                         }};

class Bisect : public testing::Test {
 protected:
  Bisect() { fs::create_directories(folder); }
  ~Bisect() override { fs::remove_all(folder); }

  VerifiedReport Run(const std::string& bytes, const Options& options) {
    const auto verified = OptimizeAndVerify(SerializedModel{bytes}, result, options,
                                            {.save_input = folder / "failing"});
    EXPECT_EQ(verified.status(), absl::OkStatus());
    return verified.value_or(VerifiedReport());
  }

  const fs::path folder = fs::path(testing::TempDir()) / absl::StrCat("bisect-", getpid());
  SerializedModel result{"untouched"};
};

TEST_F(Bisect, GivesARightResult) {
  const std::string original = Serialized(kModel);
  const auto [report, verification] = Run(original, {});
  EXPECT_TRUE(verification.passed()) << verification.summary;
  std::string unverified = original;
  EXPECT_EQ(OptimizeSerialized(unverified)->after.bytes, report.after.bytes);
  EXPECT_EQ(Canonical(*LoadSerialized(result.bytes)), Canonical(*LoadSerialized(unverified)));
  EXPECT_FALSE(fs::exists(folder / "failing"));
}

TEST_F(Bisect, NamesTheWrongRuleAndItsNodeAndSavesTheInput) {
  const std::string original = Serialized(kModel);
  Options options{.opset = 19, .rules = {kSwapOperands}};
  const Verification verification = Run(original, options).verification;
  ASSERT_TRUE(verification.culprit) << verification.summary;
  EXPECT_EQ(verification.culprit->rule, "swap-operands");
  EXPECT_EQ(verification.culprit->node, "Sub \"culprit\"");
  EXPECT_EQ(result.bytes, "untouched");

  const auto verdict_after = [&](int64_t steps) {
    options.stop_after = steps;
    std::string bytes = original;
    EXPECT_EQ(OptimizeSerialized(bytes, options)->steps, steps);
    return Verify(SerializedModel{original}, SerializedModel{bytes},
                  {.data = {verification.saved_input}})
        ->verdict;
  };
  EXPECT_EQ(verdict_after(verification.culprit->step - 1), Verification::Verdict::kPassed);
  EXPECT_EQ(verdict_after(verification.culprit->step), Verification::Verdict::kMismatch);
}

TEST_F(Bisect, LeavesTheInputAsItWasIfThatIsTheOutput) {
  const std::string original = Serialized(kModel);
  const fs::path path = folder / "model.onnx";
  std::ofstream(path, std::ios::binary) << original;
  const auto verified = OptimizeAndVerify(path, path, {.rules = {kSwapOperands}});
  EXPECT_THAT(verified->verification.summary, HasSubstr("\"y\""));
  std::ifstream file(path, std::ios::binary);
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(file), {}), original);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(Bisect, FindsAWrongRuleBehindTheLowering) {
  const Rule drop_mask{"drop-mask", "", {Op::kWhere}, [](const Node& root, Patch& patch) {
                         return patch.Replace(root, root.input(1));
                       }};
  const std::string original = Serialized(R"(
    g (float[12] x, bool[12] m) => (float y) { s = Compress(x, m)  y = ReduceSum<keepdims = 0>(s) })");
  const Verification verification =
      Run(original, {.make_static = true, .only = {"drop-mask"}, .rules = {drop_mask}})
          .verification;
  ASSERT_TRUE(verification.culprit) << verification.summary;
  EXPECT_EQ(verification.culprit->rule, "drop-mask");
  EXPECT_EQ(verification.culprit->step, 2);
}

// The lowering believes a description by which each position is computed alone.
TEST_F(Bisect, BlamesTheLoweringItself) {
  const OpInfo normalizer{
      .type = "Normalizer",
      .describe = [](Signature& s) { s.SetOutput(0, s.type(0), s.PassExcept(0)); },
      .domain = "ai.onnx.ml"};
  const std::string original =
      Serialized(R"(<ir_version: 8, opset_import: ["": 18, "ai.onnx.ml": 1]>
    g (float[12] x, bool[12] m) => (float[?] y) {
      a = Identity(x)  s = Compress(a, m)  y = ai.onnx.ml.Normalizer<norm = "L1">(s)
    })");
  const Verification verification =
      Run(original, {.make_static = true, .operators = {normalizer}}).verification;
  ASSERT_TRUE(verification.culprit) << verification.summary;
  EXPECT_EQ(verification.culprit->rule, "make-static");
}

TEST_F(Bisect, NamesARuleWhoseResultDoesNotRun) {
  const Rule freeze{"freeze-batch", "", {Op::kRelu}, [](const Node& root, Patch& patch) {
                      if (root.input(0)->producer != nullptr) return NoMatch();
                      return patch.Rewire({&root, 0}, patch.Reshape(root.input(0), {1, 4}));
                    }};
  const Verification verification =
      Run(Serialized("g (float[N,4] x) => (float[N,4] y) { y = Relu(x) }"),
          {.only = {"freeze-batch"}, .rules = {freeze}})
          .verification;
  EXPECT_THAT(verification.summary, HasSubstr("the result fails"));
  ASSERT_TRUE(verification.culprit);
  EXPECT_EQ(verification.culprit->rule, "freeze-batch");
}

}  // namespace
}  // namespace onnxfold
