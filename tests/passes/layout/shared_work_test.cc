#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(ApplyAfterConcat, SameOperand) {
  ExpectRewrite("apply-after-concat", R"(
    g (float[2,N] a, float[3,N] b) => (float[5,N] y) {
      p = Sub(#1.0, a)
      q = Sub(#1.0, b)
      y = Concat<axis = 0>(p, q)
    })"_onnx,
                R"(
    g (float[2,N] a, float[3,N] b) => (float[5,N] y) {
      c = Concat<axis = 0>(a, b)
      y = Sub(#1.0, c)
    })"_onnx);
}

TEST(ApplyAfterConcat, Stack) {
  ExpectRewrite("apply-after-concat", R"(
    g (float[N] a, float[N] b) => (float[N,2] y) {
      p = Exp(a)
      q = Exp(b)
      r = Unsqueeze(p, #[1])
      s = Unsqueeze(q, #[1])
      y = Concat<axis = 1>(r, s)
    })"_onnx,
                R"(
    g (float[N] a, float[N] b) => (float[N,2] y) {
      r = Unsqueeze(a, #[1])
      s = Unsqueeze(b, #[1])
      c = Concat<axis = 1>(r, s)
      y = Exp(c)
    })"_onnx);
}

TEST(ApplyAfterConcat, TellsOperandsApart) {
  ExpectUnchanged("apply-after-concat", R"(
    g (float[2] a, float[2] b) => (float[4] y, float[4] z) {
      p = Sub(#1.0, a)
      q = Sub(b, #1.0)
      y = Concat<axis = 0>(p, q)
      r = Mul(a, #2.0)
      s = Mul(b, #3.0)
      z = Concat<axis = 0>(r, s)
    })"_onnx);
}

TEST(ApplyAfterConcat, RefusesActivationThatRuntimesFuse) {
  ExpectRefusal("apply-after-concat", "runtimes fuse", R"(
    g (float[2,2] a, float[2,2] b) => (float[4,2] y) {
      m = Gemm(a, b)
      p = Relu(m)
      q = Relu(b)
      y = Concat<axis = 0>(p, q)
    })");
}

TEST(ApplyBeforeSplit, EveryPiece) {
  ExpectRewrite("apply-before-split", R"(
    g (float[N,4] x) => (float[N,2] y, float[N,2] z) {
      a, b = Split<axis = 1, num_outputs = 2>(x)
      y = Div(a, #3.0)
      z = Div(b, #3.0)
    })"_onnx,
                R"(
    g (float[N,4] x) => (float[N,2] y, float[N,2] z) {
      d = Div(x, #3.0)
      y, z = Split<axis = 1, num_outputs = 2>(d)
    })"_onnx);
}

TEST(ApplyBeforeSplit, KeepsPieceThatIsNeededAsItIs) {
  ExpectUnchanged("apply-before-split", R"(
    g (float[4] x) => (float[2] y, float[2] z, float[2] b) {
      a, b = Split<num_outputs = 2>(x)
      y = Exp(a)
      z = Exp(b)
    })");
}

}  // namespace
}  // namespace onnxfold
