#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(SinkTranspose, ElementwiseWithConstant) {
  ExpectRewrite("sink-transpose", R"(
    g (float[N,2,S] x) => (float[N,2,S] y)
    <float[2] c = {1, 2}> {
      a = Transpose<perm = [0, 2, 1]>(x)
      b = Add(a, c)
      d = Sigmoid(b)
      e = Mul(b, d)
      y = Transpose<perm = [0, 2, 1]>(e)
    })",
                R"(
    g (float[N,2,S] x) => (float[N,2,S] y)
    <float[1,2,1] c = {1, 2}> {
      b = Add(x, c)
      d = Sigmoid(b)
      y = Mul(b, d)
    })");
}

TEST(SinkTranspose, JoinsTwoTransposes) {
  ExpectRewrite("sink-transpose", R"(
    g (float[2,3,4] x, float[2,5,4] w) => (float[2,4,8] y) {
      a = Transpose<perm = [0, 2, 1]>(x)
      b = Transpose<perm = [0, 2, 1]>(w)
      y = Concat<axis = 2>(a, b)
    })",
                R"(
    g (float[2,3,4] x, float[2,5,4] w) => (float[2,4,8] y) {
      c = Concat<axis = 1>(x, w)
      y = Transpose<perm = [0, 2, 1]>(c)
    })");
}

TEST(SinkTranspose, OperatorsWithAxes) {
  ExpectRewrite("sink-transpose", R"(
    g (float[2,4,5] x) => (float[2,2,4] y, float[2,2,4] z) {
      a = Transpose<perm = [0, 2, 1]>(x)
      b = Pad(a, #[0, 1, 0, 0, 0, 0])
      c = Slice(b, #[0, 1], #[2, 5])
      d = Softmax<axis = 1>(c)
      e, f = Split<axis = -1, num_outputs = 2>(d)
      y = Transpose<perm = [0, 2, 1]>(e)
      z = Transpose<perm = [0, 2, 1]>(f)
    })"_onnx,
                R"(
    g (float[2,4,5] x) => (float[2,2,4] y, float[2,2,4] z) {
      b = Pad(x, #[0, 0, 1, 0, 0, 0])
      c = Slice(b, #[0, 1], #[2, 5], #[0, 2])
      d = Softmax<axis = 2>(c)
      y, z = Split<axis = -2, num_outputs = 2>(d)
    })"_onnx);
}

TEST(SinkTranspose, VanishesWithAnAxis) {
  ExpectRewrite("sink-transpose", R"(
    g (float[N,3,4] x) => (float[N,3] y, float[N,4] z) {
      a = Transpose<perm = [0, 2, 1]>(x)
      y = ReduceMax<keepdims = 0>(a, #[1])
      z = Gather<axis = 2>(a, #1)
    })"_onnx,
                R"(
    g (float[N,3,4] x) => (float[N,3] y, float[N,4] z) {
      y = ReduceMax<keepdims = 0>(x, #[2])
      z = Gather<axis = 1>(x, #1)
    })"_onnx);
}

TEST(SinkTranspose, SelectionAlongAnAxis) {
  ExpectRewrite("sink-transpose", R"(
    g (float[2,N] x, bool[N] mask) => (float[2,?] y) {
      a = Transpose(x)
      b = Compress<axis = 0>(a, mask)
      y = Transpose(b)
    })",
                R"(
    g (float[2,N] x, bool[N] mask) => (float[2,?] y) {
      y = Compress<axis = 1>(x, mask)
    })");
}

TEST(SinkTranspose, BatchAxesOfMatMul) {
  ExpectRewrite("sink-transpose", R"(
    g (float[B,S,4] x, float[4,3] w) => (float[B,S,3] y) {
      a = Transpose<perm = [1, 0, 2]>(x)
      b = MatMul(a, w)
      y = Transpose<perm = [1, 0, 2]>(b)
    })",
                R"(
    g (float[B,S,4] x, float[4,3] w) => (float[B,S,3] y) {
      y = MatMul(x, w)
    })");
}

TEST(SinkTranspose, AttentionHeads) {
  ExpectRewrite("sink-transpose", R"(
    g (float[5,B,6] x) => (float[B,2,5,3] y) {
      a = Reshape(x, #[5, -1, 3])
      b = Transpose<perm = [1, 0, 2]>(a)
      y = Reshape(b, #[-1, 2, 5, 3])
    })"_onnx,
                R"(
    g (float[5,B,6] x) => (float[B,2,5,3] y) {
      a = Reshape(x, #[5, 0, 2, 3])
      y = Transpose<perm = [1, 2, 0, 3]>(a)
    })"_onnx);
}

TEST(SinkTranspose, SqueezeAndUnsqueeze) {
  ExpectRewrite("sink-transpose, transpose-to-reshape, merge-reshapes", R"(
    g (float[2,3,1] x) => (float[1,2,3] y) {
      a = Transpose(x)
      b = Squeeze(a, #[0])
      c = Exp(b)
      d = Unsqueeze(c, #[2])
      y = Transpose(d)
    })"_onnx,
                R"(
    g (float[2,3,1] x) => (float[1,2,3] y) {
      b = Squeeze(x, #[2])
      c = Exp(b)
      y = Unsqueeze(c, #[0])
    })"_onnx);
}

TEST(SinkTranspose, RefusesWhenNothingCancels) {
  ExpectRefusal("sink-transpose", "fewer nodes", R"(
    g (float[2,3,4] x) => (float[2,4,3] y) {
      a = Transpose<perm = [0, 2, 1]>(x)
      y = Exp(a)
    })");
}

TEST(SinkTranspose, RefusesToTransposeMore) {
  ExpectRefusal("sink-transpose", "no more copying", R"(
    g (float[1,2,3] x, float[1,2,3] w) => (float[9,3,2] y)
    <float[9,1,1] c = {1, 2, 3, 4, 5, 6, 7, 8, 9}> {
      a = Transpose<perm = [0, 2, 1]>(x)
      b = Transpose<perm = [0, 2, 1]>(w)
      d = Mul(a, c)
      y = Add(d, b)
    })");
}

TEST(SinkTranspose, KeepsSoftmaxOnTheLastAxis) {
  ExpectUnchanged("sink-transpose", R"(
    g (float[2,3,4] x) => (float[2,3,4] y) {
      a = Transpose<perm = [0, 2, 1]>(x)
      b = Softmax(a)
      y = Transpose<perm = [0, 2, 1]>(b)
    })");
}

TEST(SinkTranspose, KeepsSoftmaxThatFlattens) {
  ExpectUnchanged("sink-transpose", R"(
    g (float[2,3,4] x) => (float[2,3,4] y) {
      a = Transpose<perm = [1, 0, 2]>(x)
      b = Softmax<axis = 1>(a)
      y = Transpose<perm = [1, 0, 2]>(b)
    })",
                  {.opset = 11});
}

TEST(SinkTranspose, KeepsReshapeThatMixesMovedAxes) {
  ExpectUnchanged("sink-transpose", R"(
    g (float[2,3,4] x) => (float[12,2] y) {
      a = Transpose<perm = [0, 2, 1]>(x)
      b = Reshape(a, #[2, 12])
      y = Transpose(b)
    })"_onnx);
}

}  // namespace
}  // namespace onnxfold
