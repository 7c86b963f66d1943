#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(SliceThroughConcat, WithinOneInput) {
  ExpectRewrite("slice-through-concat", R"(
    g (float[2,N] a, float[3,N] b) => (float[N] y, float[2,N] z) {
      c = Concat<axis = 0>(a, b)
      y = Gather(c, #-2)
      z = Slice(c, #[4], #[1], #[0], #[-2])
    })"_onnx,
                R"(
    g (float[2,N] a, float[3,N] b) => (float[N] y, float[2,N] z) {
      y = Gather<axis = 0>(b, #1)
      z = Slice(b, #[2], #[front], #[0], #[-2])
    })"_onnx);
}

TEST(SliceThroughConcat, AcrossInputs) {
  ExpectRewrite("slice-through-concat", R"(
    g (float[2] a, float[3] b, float[1] d) => (float[4] y) {
      c = Concat<axis = 0>(a, b, d)
      y = Slice(c, #[0], #[4])
    })"_onnx,
                R"(
    g (float[2] a, float[3] b, float[1] d) => (float[4] y) {
      p = Slice(b, #[0], #[2], #[0])
      y = Concat<axis = 0>(a, p)
    })"_onnx);
}

TEST(SliceThroughConcat, BehindFixedToken) {
  ExpectRewrite("slice-through-concat", R"(
    g (float[1,2] a, float[S,2] b) => (float[S,2] y) {
      c = Concat<axis = 0>(a, b)
      d = Slice(c, #[1], #[end])
      y = Exp(d)
    })"_onnx,
                R"(
    g (float[1,2] a, float[S,2] b) => (float[S,2] y) {
      y = Exp(b)
    })");
}

TEST(SliceThroughConcat, SplitAtTheSeam) {
  ExpectRewrite("slice-through-concat", R"(
    g (float[2] a, float[2] b) => (float[2] y) {
      c = Concat<axis = 0>(a, b)
      p, q = Split<num_outputs = 2>(c)
      y = Sub(q, p)
    })",
                R"(
    g (float[2] a, float[2] b) => (float[2] y) {
      y = Sub(b, a)
    })");
}

TEST(SliceThroughConcat, RefusesInputThatMayBeEmpty) {
  ExpectRefusal("slice-through-concat", "not known", R"(
    g (float[2,2] a, float[S,2] b) => (float[2] y) {
      c = Concat<axis = 0>(a, b)
      y = Gather(c, #-1)
    })"_onnx);
}

TEST(SliceThroughConcat, RefusesMoreNodes) {
  ExpectRefusal("slice-through-concat", "cuts across", R"(
    g (float[2] a, float[2] b) => (float[2] y) {
      c = Concat<axis = 0>(a, b)
      y = Slice(c, #[1], #[3])
    })"_onnx);
}

TEST(RejoinPieces, Whole) {
  ExpectRewrite("rejoin-pieces", R"(
    g (float[N,5] x) => (float[N,5] y) {
      a, b, unused = Split<axis = 1>(x, #[2, 2, 1])
      c = Slice(x, #[4], #[5], #[1])
      d = Concat<axis = -1>(a, b, c)
      y = Exp(d)
    })"_onnx,
                R"(
    g (float[N,5] x) => (float[N,5] y) {
      y = Exp(x)
    })");
}

TEST(RejoinPieces, InPart) {
  ExpectRewrite("rejoin-pieces", R"(
    g (float[6] x, float[1] w) => (float[5] y) {
      a = Slice(x, #[1], #[3])
      b = Gather(x, #[3, 4])
      y = Concat<axis = 0>(w, a, b)
    })"_onnx,
                R"(
    g (float[6] x, float[1] w) => (float[5] y) {
      a = Slice(x, #[1], #[5], #[0])
      y = Concat<axis = 0>(w, a)
    })"_onnx);
}

TEST(RejoinPieces, KeepsOtherOrder) {
  ExpectUnchanged("rejoin-pieces", R"(
    g (float[4] x) => (float[4] y) {
      a, b = Split<num_outputs = 2>(x)
      y = Concat<axis = 0>(b, a)
    })");
}

}  // namespace
}  // namespace onnxfold
