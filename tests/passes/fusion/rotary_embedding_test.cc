#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(FuseRotaryEmbedding, FusesHalves) {
  ExpectRewrite("fuse-rotary-embedding, merge-duplicates, merge-reshapes", R"(
    g (float[B,2,S,4] x, float[B,S,2] angles) => (float[B,2,S,4] y)
    <int64[1] one = {1}> {
      both = Concat<axis = 2>(angles, angles)
      cos = Cos(both)
      sin = Sin(both)
      c = Unsqueeze(cos, one)
      s = Unsqueeze(sin, one)
      a, b = Split<axis = 3, num_outputs = 2>(x)
      n = Neg(b)
      r = Concat<axis = -1>(n, a)
      p = Mul(x, c)
      q = Mul(r, s)
      y = Add(p, q)
    })",
                R"(
    g (float[B,2,S,4] x, float[B,S,2] angles) => (float[B,2,S,4] y) {
      c = Cos(angles)
      s = Sin(angles)
      y = RotaryEmbedding(x, c, s)
    })",
                {.opset = 23});
}

TEST(FuseRotaryEmbedding, FusesNeighbours) {
  ExpectRewrite("fuse-rotary-embedding", R"(
    g (float[1,1,2,4] x) => (float[1,1,2,4] y)
    <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] four = {4},
     int64[1] last = {-1}, int64[4] dims = {1, 1, 2, 4},
     float[2,4] c = {1, 1, 2, 2, 3, 3, 4, 4}> {
      a = Slice(x, zero, four, last, two)
      b = Slice(x, one, four, last, two)
      n = Neg(b)
      nu = Unsqueeze(n, last)
      au = Unsqueeze(a, last)
      pairs = Concat<axis = -1>(nu, au)
      r = Reshape(pairs, dims)
      p = Mul(x, c)
      q = Mul(r, c)
      y = Add(p, q)
    })",
                R"(
    g (float[1,1,2,4] x) => (float[1,1,2,4] y)
    <float[1,2,2] c = {1, 2, 3, 4}> {
      y = RotaryEmbedding<interleaved = 1>(x, c, c)
    })",
                {.opset = 23});
}

TEST(FuseRotaryEmbedding, RefusesUnpairedAngles) {
  ExpectRefusal("fuse-rotary-embedding", "different angles", R"(
    g (float[B,2,S,4] x, float[S,4] c, float[S,4] s) => (float[B,2,S,4] y) {
      a, b = Split<axis = 3, num_outputs = 2>(x)
      n = Neg(b)
      r = Concat<axis = -1>(n, a)
      p = Mul(x, c)
      q = Mul(r, s)
      y = Add(p, q)
    })",
                {.opset = 23});
}

}  // namespace
}  // namespace onnxfold
