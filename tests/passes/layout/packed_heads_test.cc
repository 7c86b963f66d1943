#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(ReshapeBeforeSplit, FewerHeadsForKeys) {
  ExpectRewrite("reshape-before-split", R"(
    g (float[B,S,9] x) => (float[B,S,2,3] q, float[B,S,1,3] k) {
      a, b = Split<axis = -1>(x, #[6, 3])
      q = Reshape(a, #[0, 0, 2, 3])
      k = Unsqueeze(b, #[2])
    })"_onnx,
                R"(
    g (float[B,S,9] x) => (float[B,S,2,3] q, float[B,S,1,3] k) {
      a = Reshape(x, #[0, 0, 3, 3])
      q, k = Split<axis = 2>(a, #[2, 1])
    })"_onnx);
}

TEST(ReshapeBeforeSplit, RefusesOtherHeadSizes) {
  ExpectRefusal("reshape-before-split", "different ways", R"(
    g (float[N,12] x) => (float[N,2,3] q, float[N,3,2] k) {
      a, b = Split<axis = 1, num_outputs = 2>(x)
      q = Reshape(a, #[0, 2, 3])
      k = Reshape(b, #[0, 3, 2])
    })"_onnx);
}

TEST(TransposeBeforeSplit, KeysKeepWhatMatMulAbsorbs) {
  ExpectRewrite("transpose-before-split", R"(
    g (float[2,5,6,4] x) => (float[2,2,5,5] scores, float[2,2,5,4] v) {
      a, b, c = Split<axis = 2, num_outputs = 3>(x)
      q = Transpose<perm = [0, 2, 1, 3]>(a)
      k = Transpose<perm = [0, 2, 3, 1]>(b)
      v = Transpose<perm = [0, 2, 1, 3]>(c)
      scores = MatMul(q, k)
    })",
                R"(
    g (float[2,5,6,4] x) => (float[2,2,5,5] scores, float[2,2,5,4] v) {
      a = Transpose<perm = [0, 2, 1, 3]>(x)
      q, b, v = Split<axis = 1, num_outputs = 3>(a)
      k = Transpose<perm = [0, 1, 3, 2]>(b)
      scores = MatMul(q, k)
    })");
}

TEST(TransposeBeforeSplit, RefusesAnotherCopy) {
  ExpectRefusal("transpose-before-split", "copied once more", R"(
    g (float[2,5,6,4] x) => (float[2,2,5,4] q, float[2,2,4,5] k, float[2,2,5,4] v) {
      a, b, c = Split<axis = 2, num_outputs = 3>(x)
      q = Transpose<perm = [0, 2, 1, 3]>(a)
      k = Transpose<perm = [0, 2, 3, 1]>(b)
      v = Transpose<perm = [0, 2, 1, 3]>(c)
    })");
}

}  // namespace
}  // namespace onnxfold
