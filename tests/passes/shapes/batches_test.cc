#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(ReshapesAroundBatch, KeepsHeadsApartThroughAnAttention) {
  ExpectRewrite("reshapes-around-batch", R"(
    g (float[B,2,3,4] q, float[B,2,3,4] k) => (float[B,2,3,4] y)
      <int64[3] flat = {-1, 3, 4}, int64[4] back = {-1, 2, 3, 4}, float scale = {0.5}> {
      queries = Reshape(q, flat)
      keys = Reshape(k, flat)
      values = Reshape(q, flat)
      columns = Transpose<perm = [0, 2, 1]>(keys)
      scores = MatMul(queries, columns)
      scaled = Mul(scores, scale)
      weights = Softmax<axis = 2>(scaled)
      mixed = MatMul(weights, values)
      y = Reshape(mixed, back)
    })",
                R"(
    g (float[B,2,3,4] q, float[B,2,3,4] k) => (float[B,2,3,4] y) <float scale = {0.5}> {
      columns = Transpose<perm = [0, 1, 3, 2]>(k)
      scores = MatMul(q, columns)
      scaled = Mul(scores, scale)
      weights = Softmax<axis = 3>(scaled)
      y = MatMul(weights, q)
    })");
}

TEST(ReshapesAroundBatch, RefusesOperandsThatComeFlat) {
  ExpectRefusal("reshapes-around-batch", "as many", R"(
    g (float[6,2,2] a, float[6,2,2] b) => (float[2,3,2,2] y) <int64[4] back = {2, 3, 2, 2}> {
      product = MatMul(a, b)
      y = Reshape(product, back)
    })");
}

}  // namespace
}  // namespace onnxfold
