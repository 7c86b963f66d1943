#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(InlineIf, TakesTheDecidedBranch) {
  ExpectRewrite("inline-if", R"(
    g (float[N] x) => (float[N] y) <bool c = {0}> {
      y = If(c) <then_branch = t () => (float[N] a) { a = Neg(x) },
                 else_branch = e () => (float[N] b) { b = Relu(x) }>
    })",
                "g (float[N] x) => (float[N] y) { y = Relu(x) }");
}

TEST(SimplifyIf, SwapsBranchesAndDropsOutputs) {
  constexpr std::string_view kAfter = R"(
    g (float[N] x, bool c) => (float[N] y) {
      p = If(c) <then_branch = t () => (float[N] a) { a = Relu(x) },
                 else_branch = e () => (float[N] b) { b = Neg(x) }>
      y = Mul(p, x)
    })";
  ExpectRewrite("simplify-if", R"(
    g (float[N] x, bool c) => (float[N] y) {
      n = Not(c)
      unused, same, p = If(n) <
        then_branch = t () => (float[N] a, float[N] b, float[N] d) {
          a = Abs(x)  b = Identity(x)  d = Neg(x)
        },
        else_branch = e () => (float[N] f, float[N] h, float[N] i) {
          f = Exp(x)  h = Identity(x)  i = Relu(x)
        }>
      y = Mul(p, same)
    })",
                kAfter);
  ExpectUnchanged("inline-if, simplify-if", kAfter);
}

}  // namespace
}  // namespace onnxfold
