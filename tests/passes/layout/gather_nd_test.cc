#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(SimplifyGatherND, OneCoordinate) {
  ExpectRewrite("simplify-gathernd", R"(
    g (float[3,2] x, int64[N] i) => (float[N,2] y) {
      rows = Unsqueeze(i, #[-1])
      y = GatherND(x, rows)
    })"_onnx,
                R"(
    g (float[3,2] x, int64[N] i) => (float[N,2] y) {
      y = Gather<axis = 0>(x, i)
    })");
}

TEST(SimplifyGatherND, OneConstantCoordinate) {
  ExpectRewrite("simplify-gathernd", R"(
    g (float[3,N] x) => (float[2,N] y)
    <int64[2,1] i = {-1, 0}> {
      y = GatherND(x, i)
    })",
                R"(
    g (float[3,N] x) => (float[2,N] y) {
      y = Gather<axis = 0>(x, #[-1, 0])
    })"_onnx);
}

TEST(SimplifyGatherND, NoCoordinates) {
  ExpectRewrite("simplify-gathernd", R"(
    g (float[2,3] x, int64[4,0] i) => (float[4,2,3] y) {
      y = GatherND(x, i)
    })",
                R"(
    g (float[2,3] x, int64[4,0] i) => (float[4,2,3] y) {
      y = Expand(x, #[4, 1, 1])
    })"_onnx);
}

TEST(SimplifyGatherND, NoCoordinatesInBatches) {
  ExpectRewrite("simplify-gathernd", R"(
    g (float[2,3] x, int64[2,4,0] i) => (float[2,4,3] y) {
      y = GatherND<batch_dims = 1>(x, i)
    })",
                R"(
    g (float[2,3] x, int64[2,4,0] i) => (float[2,4,3] y) {
      a = Unsqueeze(x, #[1])
      y = Expand(a, #[1, 4, 1])
    })"_onnx);
}

TEST(SimplifyGatherND, RefusesToAddSqueeze) {
  ExpectRefusal("simplify-gathernd", "Squeeze of the indices", R"(
    g (float[3,2] x, int64[N,1] i) => (float[N,2] y) {
      y = GatherND(x, i)
    })");
}

TEST(SimplifyGatherND, KeepsBatches) {
  ExpectUnchanged("simplify-gathernd", R"(
    g (float[2,3] x, int64[2] i) => (float[2] y) {
      rows = Unsqueeze(i, #[-1])
      y = GatherND<batch_dims = 1>(x, rows)
    })"_onnx);
}

}  // namespace
}  // namespace onnxfold
