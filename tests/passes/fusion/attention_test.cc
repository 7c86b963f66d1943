#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(FuseAttention, TakesScaleAndMask) {
  ExpectRewrite("fuse-attention", R"(
    g (float[B,2,S,4] q, float[B,2,T,4] k, float[B,2,T,4] v, float[S,T] mask)
        => (float[B,2,S,4] y)
    <float two = {2}> {
      t = Transpose<perm = [0, 1, 3, 2]>(k)
      p = MatMul(q, t)
      d = Div(p, two)
      s = Add(mask, d)
      w = Softmax(s)
      y = MatMul(w, v)
    })",
                R"(
    g (float[B,2,S,4] q, float[B,2,T,4] k, float[B,2,T,4] v, float[S,T] mask)
        => (float[B,2,S,4] y) {
      y = Attention<scale = 0.5>(q, k, v, mask)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(FuseAttention, ExpandsMaskAlongQueries) {
  ExpectRewrite("fuse-attention", R"(
    g (float[B,2,S,4] q, float[B,2,T,4] k, float[B,2,T,4] v, float[B,1,1,T] mask)
        => (float[B,2,S,4] y) {
      t = Transpose<perm = [0, 1, 3, 2]>(k)
      p = MatMul(q, t)
      s = Add(p, mask)
      w = Softmax(s)
      y = MatMul(w, v)
    })",
                R"(
    g (float[B,2,S,4] q, float[B,2,T,4] k, float[B,2,T,4] v, float[B,1,1,T] mask)
        => (float[B,2,S,4] y)
    <int64[1] one = {1}> {
      n = Shape<start = 2, end = 3>(q)
      dims = Concat<axis = 0>(n, one)
      full = Expand(mask, dims)
      y = Attention<scale = 1.0>(q, k, v, full)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(FuseAttention, KeepsFullyMaskedRows) {
  ExpectRewrite("fuse-attention", R"(
    g (float[1,1,2,4] q, float[1,1,2,4] k, float[1,1,2,4] v) => (float[1,1,2,4] y)
    <float[2,2] mask = {-3.4e38, -3.4e38, 0, -3.4e38}> {
      t = Transpose<perm = [0, 1, 3, 2]>(k)
      p = MatMul(q, t)
      s = Add(p, mask)
      w = Softmax(s)
      y = MatMul(w, v)
    })",
                R"(
    g (float[1,1,2,4] q, float[1,1,2,4] k, float[1,1,2,4] v) => (float[1,1,2,4] y)
    <float[2,2] mask = {-3.4e38, -3.4e38, 0, -3.4e38}> {
      y = Attention<scale = 1.0>(q, k, v, mask)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(FuseAttention, FindsHeadsFoldedIntoBatch) {
  ExpectRewrite("fuse-attention", R"(
    g (float[3,2,8] x) => (float[3,2,8] y)
    <int64[3] heads = {3, 4, 4}, int64[3] tokens = {3, 2, 8}> {
      r = Reshape(x, heads)
      q = Transpose<perm = [1, 0, 2]>(r)
      t = Transpose<perm = [1, 2, 0]>(r)
      s = MatMul(q, t)
      w = Softmax(s)
      o = MatMul(w, q)
      u = Transpose<perm = [1, 0, 2]>(o)
      y = Reshape(u, tokens)
    })",
                R"(
    g (float[3,2,8] x) => (float[3,2,8] y) {
      a = Transpose<perm = [1, 0, 2]>(x)
      b = Transpose<perm = [1, 0, 2]>(x)
      c = Transpose<perm = [1, 0, 2]>(x)
      o = Attention<q_num_heads = 2, kv_num_heads = 2, scale = 1.0>(a, b, c)
      y = Transpose<perm = [1, 0, 2]>(o)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(FuseAttention, TakesOneHead) {
  ExpectRewrite("fuse-attention", R"(
    g (float[B,S,4] q, float[B,4,T] t, float[B,T,4] v, float[B,S,T] mask) => (float[B,S,4] y) {
      p = MatMul(q, t)
      s = Add(p, mask)
      w = Softmax(s)
      y = MatMul(w, v)
    })",
                R"(
    g (float[B,S,4] q, float[B,4,T] t, float[B,T,4] v, float[B,S,T] mask) => (float[B,S,4] y)
    <int64[1] one = {1}> {
      k = Transpose<perm = [0, 2, 1]>(t)
      m = Unsqueeze(mask, one)
      y = Attention<q_num_heads = 1, kv_num_heads = 1, scale = 1.0>(q, k, v, m)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(FuseAttention, RefusesFloat16) {
  ExpectRefusal("fuse-attention", "any type but float", R"(
    g (float16[B,2,S,4] q, float16[B,2,T,4] k, float16[B,2,T,4] v) => (float16[B,2,S,4] y) {
      t = Transpose<perm = [0, 1, 3, 2]>(k)
      s = MatMul(q, t)
      w = Softmax(s)
      y = MatMul(w, v)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(FuseAttention, RefusesSharedKeys) {
  ExpectRefusal("fuse-attention", "may differ", R"(
    g (float[B,2,S,4] q, float[1,2,T,4] k, float[1,2,T,4] v) => (float[B,2,S,4] y) {
      t = Transpose<perm = [0, 1, 3, 2]>(k)
      s = MatMul(q, t)
      w = Softmax(s)
      y = MatMul(w, v)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(FuseAttention, RefusesMaskForEachHeadOfSharedKeys) {
  ExpectRefusal("fuse-attention", "mask for each head", R"(
    g (float[B,2,S,4] q, float[B,1,T,4] k, float[B,1,T,4] v, float[2,S,T] mask)
        => (float[B,2,S,4] y) {
      t = Transpose<perm = [0, 1, 3, 2]>(k)
      p = MatMul(q, t)
      s = Add(p, mask)
      w = Softmax(s)
      y = MatMul(w, v)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(FuseAttention, RefusesWideMask) {
  ExpectRefusal("fuse-attention", "widen", R"(
    g (float[B,2,S,4] q, float[B,2,T,4] k, float[B,2,T,4] v, float[C,1,S,T] mask)
        => (float[B,2,S,4] y) {
      t = Transpose<perm = [0, 1, 3, 2]>(k)
      p = MatMul(q, t)
      s = Add(p, mask)
      w = Softmax(s)
      y = MatMul(w, v)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

}  // namespace
}  // namespace onnxfold
