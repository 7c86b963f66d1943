#include "rewrite/pass_manager.h"

#include "absl/strings/str_cat.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/rewrite/match.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kChain = R"(
  g (float[N] x) => (float[N] y) {
    [first] a = Neg(x)
    [second] b = Neg(a)
    unused = Exp(b)
    [third] y = Relu(b)
  })";

class Log : public Observer {
 public:
  void BeforePass(std::string_view name) override { events.emplace_back(name); }
  void OnRewrite(const Rule& rule, const Node& root) override {
    events.push_back(absl::StrCat(rule.name, " at ", root.name));
  }
  bool WantsRefusals() const override { return true; }
  void OnRefusal(const Rule& /*rule*/, const Node& /*root*/, std::string_view why) override {
    refusal = why;
  }

  std::vector<std::string> events;
  std::string refusal;
};

std::string RefusalOf(const std::function<const Value*(Patch&, const Value*)>& replacement,
                      int opset = 18) {
  const std::unique_ptr<Model> model = ParseModel(kChain, opset);
  Log log;
  const Rule rule{"test", "", {Op::kRelu}, [&](const Node& root, Patch& patch) {
                    return patch.Replace(root, replacement(patch, root.input(0)));
                  }};
  PassManager(*model, {&log}).Run("pass", {rule});
  EXPECT_EQ(Canonical(*model), Canonical(*ParseModel(kChain)));
  return log.refusal;
}

TEST(PassManager, CommitsRemovesDeadCodeAndTellsObservers) {
  const std::unique_ptr<Model> model = ParseModel(kChain);
  const Rule rule{"double-negation", "", {Op::kNeg}, [](const Node& root, Patch& patch) {
                    const Value* x = nullptr;
                    if (!m::Match(root, m::Op(Op::kNeg, m::Op(Op::kNeg, m::Any(&x)))))
                      return NoMatch();
                    return patch.Replace(root, x);
                  }};
  Log log;
  PassManager passes(*model, {&log});
  EXPECT_TRUE(passes.Run("once", {rule}));
  EXPECT_FALSE(passes.Run("again", {rule}));
  EXPECT_THAT(log.events, ElementsAre("once", "double-negation at second", "again"));
  EXPECT_EQ(std::ranges::count_if(model->graph().nodes, &Node::is_live), 1);
}

TEST(PassManager, RefusesAPatchThatWouldBreakTheModel) {
  EXPECT_THAT(RefusalOf([](Patch& p, const Value* x) { return p.Cast(x, DType::kInt32); }),
              HasSubstr("another type or shape"));
  EXPECT_THAT(RefusalOf([](Patch& p, const Value* x) { return p.Add(Op::kGelu, {x}); }),
              HasSubstr("--opset 20"));
  EXPECT_THAT(RefusalOf([](Patch& p, const Value* x) {
                return p.Cast(p.Add(Op::kRelu, {p.Cast(x, DType::kInt16)}), x->type());
              }),
              HasSubstr("ONNX Runtime has no Relu of int16"));
  EXPECT_THAT(RefusalOf([](Patch& p, const Value* x) {
                const Value* large = p.Constant(
                    Tensor::FromBytes(DType::kFloat, {1 << 20}, std::string(4 << 20, '\0')));
                return p.Add(Op::kAdd, {x, p.Reduce(Op::kReduceMax, large, {})});
              }),
              HasSubstr("over budget"));
}

TEST(PassManager, NamesARuleThatNeverSettles) {
  const std::unique_ptr<Model> model = ParseModel(kChain);
  const Rule rule{"restless", "", {Op::kRelu}, [](const Node& root, Patch& patch) {
                    return patch.Replace(root, patch.Clone(root, root.inputs));
                  }};
  EXPECT_THAT([&] { PassManager(*model, {}).Run("pass", {rule}); },
              testing::ThrowsMessage<Error>(HasSubstr("restless still fires")));
}

TEST(Match, TriesBothOrdersAndCapturesOnlyOnAFullMatch) {
  const std::unique_ptr<Model> model = ParseModel(R"(
    g (float x) => (float sum, float difference) <float two = {2}> {
      sum = Add(two, x)
      difference = Sub(two, x)
    })");
  const Value* captured = nullptr;
  EXPECT_FALSE(
      m::Match(&ValueNamed(*model, "difference"), m::Op(Op::kSub, m::Any(&captured), m::Splat(2))));
  EXPECT_EQ(captured, nullptr);
  EXPECT_TRUE(
      m::Match(&ValueNamed(*model, "sum"), m::Op(Op::kAdd, m::Any(&captured), m::Splat(2))));
  EXPECT_EQ(captured, &ValueNamed(*model, "x"));
}

}  // namespace
}  // namespace onnxfold
