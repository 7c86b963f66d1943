#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(MergeDuplicates, MergesCommutedOperands) {
  ExpectRewrite("merge-duplicates", R"(
    g (float[N] a, float[N] b) => (float[N] y) {
      p = Add(a, b)
      q = Add(b, a)
      y = Mul(p, q)
    })",
                R"(
    g (float[N] a, float[N] b) => (float[N] y) {
      p = Add(a, b)
      y = Mul(p, p)
    })");
}

TEST(MergeDuplicates, KeepsBothNamesOfMergedOutputs) {
  ExpectRewrite("merge-duplicates, remove-identity", R"(
    g (float[N] x) => (float[N] y, float[N] z) {
      y = Exp(x)
      z = Exp(x)
    })",
                R"(
    g (float[N] x) => (float[N] y, float[N] z) {
      y = Exp(x)
      z = Identity(y)
    })");
}

TEST(MergeDuplicates, TellsOperandOrderAndAttributesApart) {
  ExpectUnchanged("merge-duplicates", R"(
    g (float[2,2] a, float[2,2] b) => (float[2,2] p, float[2,2] q, float[2,2] r, float[2,2] s) {
      p = Sub(a, b)
      q = Sub(b, a)
      r = LeakyRelu<alpha = 0.0>(a)
      s = LeakyRelu<alpha = -0.0>(a)
    })");
}

TEST(MergeDuplicates, RefusesRandomNodes) {
  ExpectRefusal("merge-duplicates", "may be random", R"(
    g (float[4] x) => (float[4] y) {
      p = RandomNormalLike(x)
      q = RandomNormalLike(x)
      y = Sub(p, q)
    })");
}

}  // namespace
}  // namespace onnxfold
