#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(RemoveNoopLayout, RemovesEachKind) {
  ExpectRewrite("remove-noop-layout", R"(
    g (float[N,3] x) => (float[N,3] y) {
      a = Slice(x, #[0, -3], #[end, 3])
      b = Pad(a, #[0, 0, 0, 0])
      c = Split<num_outputs = 1>(b)
      d = Concat<axis = 1>(c)
      e = Gather<axis = 1>(d, #[0, 1, -1])
      f = Transpose<perm = [0, 1]>(e)
      y = Exp(f)
    })"_onnx,
                R"(
    g (float[N,3] x) => (float[N,3] y) {
      y = Exp(x)
    })");
}

TEST(RemoveNoopLayout, RemovesSliceToComputedEnd) {
  ExpectRewrite("remove-noop-layout", R"(
    g (float[N] x) => (float[N] y) {
      n = Shape(x)
      a = Slice(x, #[0], n)
      y = Exp(a)
    })"_onnx,
                R"(
    g (float[N] x) => (float[N] y) {
      y = Exp(x)
    })");
}

TEST(RemoveNoopLayout, KeepsWhatOnlyKeepsTheShape) {
  ExpectUnchanged("remove-noop-layout", R"(
    g (float[3,3] x) => (float[3,3] y) {
      a = Slice(x, #[-1], #[front], #[0], #[-1])
      b = Pad(a, #[1, 0, -1, 0])
      c = Gather(b, #[0, 2, 1])
      y = Transpose(c)
    })"_onnx);
}

TEST(RemoveNoopLayout, KeepsPrefixOfDynamicAxis) {
  ExpectUnchanged("remove-noop-layout", R"(
    g (float[N] x) => (float[3] y, float[?] z) {
      y = Gather(x, #[0, 1, 2])
      z = Slice(x, #[0], #[4])
    })"_onnx);
}

}  // namespace
}  // namespace onnxfold
