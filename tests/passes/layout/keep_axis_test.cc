#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(KeepAxis, ColumnsOfBoxes) {
  ExpectRewrite("keep-axis", R"(
    g (float[N,4] x) => (float[N,1] y, float[N,1] z) {
      a = Gather<axis = 1>(x, #0)
      b = Gather<axis = 1>(x, #2)
      width = Sub(b, a)
      half = Mul(width, #0.5)
      centre = Add(a, half)
      y = Unsqueeze(width, #[1])
      z = Unsqueeze(centre, #[-1])
    })"_onnx,
                R"(
    g (float[N,4] x) => (float[N,1] y, float[N,1] z) {
      a = Slice(x, #[0], #[1], #[1])
      b = Slice(x, #[2], #[3], #[1])
      y = Sub(b, a)
      half = Mul(y, #0.5)
      z = Add(a, half)
    })"_onnx);
}

TEST(KeepAxis, ConstantsGainTheAxis) {
  ExpectRewrite("keep-axis", R"(
    g (float[2,1,3] x) => (float[2,1,3] y)
    <float[2,1] c = {1, 2}> {
      a = Squeeze(x, #[1])
      b = Add(a, c)
      y = Unsqueeze(b, #[1])
    })"_onnx,
                R"(
    g (float[2,1,3] x) => (float[2,1,3] y)
    <float[2,1,1] c = {1, 2}> {
      y = Add(x, c)
    })");
}

TEST(KeepAxis, KeepsValueThatIsNeededWithoutTheAxis) {
  ExpectUnchanged("keep-axis", R"(
    g (float[N,4] x) => (float[N,1] y, float[N] z) {
      a = Gather<axis = 1>(x, #0)
      z = Exp(a)
      y = Unsqueeze(z, #[1])
    })"_onnx);
}

}  // namespace
}  // namespace onnxfold
