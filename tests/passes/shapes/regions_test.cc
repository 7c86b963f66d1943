#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

constexpr std::string_view kRule = "reshapes-around-elementwise";

TEST(ReshapesAroundElementwise, CancelsInverseReshapes) {
  ExpectRewrite(kRule, R"(
    g (float[B,3,2] x, float[2] bias) => (float[B,3,2] y)
      <int64[2] flat = {-1, 2}, int64[3] back = {-1, 3, 2}> {
      rows = Reshape(x, flat)
      sum = Add(rows, bias)
      gate = Sigmoid(sum)
      product = Mul(sum, gate)
      y = Reshape(product, back)
    })",
                R"(
    g (float[B,3,2] x, float[2] bias) => (float[B,3,2] y) {
      sum = Add(x, bias)
      gate = Sigmoid(sum)
      y = Mul(sum, gate)
    })");
}

TEST(ReshapesAroundElementwise, KeepsTheAxisOfGatheredColumns) {
  ExpectRewrite(kRule, R"(
    g (float[N,2] x) => (float[N,1] p, float[N,1] q) <int64 i = {0}, int64 j = {1}, int64[1] one = {1}> {
      left = Gather<axis = 1>(x, i)
      right = Gather<axis = 1>(x, j)
      width = Sub(right, left)
      middle = Add(left, width)
      p = Unsqueeze(width, one)
      q = Unsqueeze(middle, one)
    })",
                R"(
    g (float[N,2] x) => (float[N,1] p, float[N,1] q) <int64[1] i = {0}, int64[1] j = {1}> {
      left = Gather<axis = 1>(x, i)
      right = Gather<axis = 1>(x, j)
      p = Sub(right, left)
      q = Add(left, p)
    })");
}

TEST(ReshapesAroundElementwise, ReshapesConstantsAndServesOtherUsers) {
  ExpectRewrite(kRule, R"(
    g (float[N,3] x, float[N,3] z) => (float[N,3,1] sum, float[N,3] y)
      <int64[1] two = {2}, float[3,1] scale = {1, 2, 3}> {
      a = Unsqueeze(x, two)
      b = Unsqueeze(z, two)
      sum = Add(a, b)
      scaled = Mul(sum, scale)
      y = Squeeze(scaled, two)
    })",
                R"(
    g (float[N,3] x, float[N,3] z) => (float[N,3,1] sum, float[N,3] y)
      <int64[1] two = {2}, float[1,3] scale = {1, 2, 3}> {
      flat = Add(x, z)
      sum = Unsqueeze(flat, two)
      y = Mul(flat, scale)
    })");
}

TEST(ReshapesAroundElementwise, KeepsReshapesThatLineUpABroadcast) {
  ExpectUnchanged(kRule, R"(
    g (float[6] x) => (float[6] y) <int64[2] grid = {2, 3}, int64[1] flat = {6}, float[3] row = {1, 2, 3}> {
      a = Reshape(x, grid)
      sum = Add(a, row)
      y = Reshape(sum, flat)
    })");
}

TEST(ReshapesAroundElementwise, RefusesToOnlyMoveAReshape) {
  ExpectRefusal(kRule, "elsewhere", R"(
    g (float[N] x) => (float[N,1] y) <int64[1] one = {1}> {
      a = Relu(x)
      y = Unsqueeze(a, one)
    })");
}

}  // namespace
}  // namespace onnxfold
