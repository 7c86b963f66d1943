#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(RearrangeOnce, Roll) {
  ExpectRewrite("rearrange-once", R"(
    g (float[N,3,8] x) => (float[N,3,8] y) {
      a = Slice(x, #[1], #[end], #[1])
      b = Slice(x, #[0], #[1], #[1])
      y = Concat<axis = 1>(a, b)
    })"_onnx,
                R"(
    g (float[N,3,8] x) => (float[N,3,8] y) {
      y = Gather<axis = 1>(x, #[1, 2, 0])
    })"_onnx);
}

TEST(RearrangeOnce, SwappedColumns) {
  ExpectRewrite("rearrange-once", R"(
    g (float[5,4] x) => (float[5,4] y) {
      a, b, c, d = Split<axis = 1, num_outputs = 4>(x)
      y = Concat<axis = 1>(b, a, d, c)
    })",
                R"(
    g (float[5,4] x) => (float[5,4] y) {
      y = Gather<axis = 1>(x, #[1, 0, 3, 2])
    })"_onnx);
}

TEST(RearrangeOnce, GatherOfGatherOfSlice) {
  ExpectRewrite("rearrange-once", R"(
    g (float[9,N] x) => (float[3,N] y) {
      a = Slice(x, #[2], #[8])
      b = Gather(a, #[5, 0, 1, 3])
      y = Gather(b, #[-1, 0, 1])
    })"_onnx,
                R"(
    g (float[9,N] x) => (float[3,N] y) {
      y = Gather<axis = 0>(x, #[5, 7, 2])
    })"_onnx);
}

TEST(RearrangeOnce, RollThenTranspose) {
  ExpectRewrite("rearrange-once", R"(
    g (float[N,4,8] x) => (float[N,2,2,8] y) {
      a = Gather<axis = 1>(x, #[1, 2, 3, 0])
      b = Reshape(a, #[0, 2, 2, 8])
      y = Transpose<perm = [0, 2, 1, 3]>(b)
    })"_onnx,
                R"(
    g (float[N,4,8] x) => (float[N,2,2,8] y)
    <int64[2,2] i = {1, 3, 2, 0}> {
      y = Gather<axis = 1>(x, i)
    })");
}

TEST(RearrangeOnce, StridedPiecesStackedAgain) {
  ExpectRewrite("rearrange-once", R"(
    g (float[N,4] x) => (float[N,2,2] y) {
      a = Slice(x, #[0], #[end], #[1], #[2])
      b = Slice(x, #[1], #[end], #[1], #[2])
      p = Unsqueeze(a, #[2])
      q = Unsqueeze(b, #[2])
      y = Concat<axis = 2>(p, q)
    })"_onnx,
                R"(
    g (float[N,4] x) => (float[N,2,2] y) {
      y = Reshape(x, #[0, 2, 2])
    })"_onnx);
}

TEST(RearrangeOnce, RefusesSingleElements) {
  ExpectRefusal("rearrange-once", "small blocks", R"(
    g (float[N,32] x) => (float[N,32] y) {
      a, b = Split<axis = 1>(x, #[1, 31])
      y = Concat<axis = 1>(b, a)
    })"_onnx);
}

TEST(RearrangeOnce, KeepsDynamicAxis) {
  ExpectUnchanged("rearrange-once", R"(
    g (float[N,8] x) => (float[?,8] y) {
      a = Slice(x, #[1], #[end])
      b = Slice(x, #[0], #[1])
      y = Concat<axis = 0>(a, b)
    })"_onnx);
}

}  // namespace
}  // namespace onnxfold
