#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(ShareAttentionHeads, DropsRepeats) {
  ExpectRewrite("share-attention-heads, merge-reshapes", R"(
    g (float[1,4,S,4] q, float[1,2,3,4] k) => (float[1,4,S,4] y)
    <int64[1] axis = {2}, int64[5] wide = {1, 2, 2, 3, 4}, int64[4] heads = {1, 4, 3, 4}> {
      u = Unsqueeze(k, axis)
      e = Expand(u, wide)
      r = Reshape(e, heads)
      y = Attention(q, r, r)
    })",
                R"(
    g (float[1,4,S,4] q, float[1,2,3,4] k) => (float[1,4,S,4] y) {
      y = Attention(q, k, k)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(ShareAttentionHeads, RefusesMaskForEachHead) {
  ExpectRefusal("share-attention-heads", "mask for each head", R"(
    g (float[1,4,S,4] q, float[1,2,3,4] k, float[4,S,3] mask) => (float[1,4,S,4] y)
    <int64[1] axis = {2}, int64[5] wide = {1, 2, 2, 3, 4}, int64[4] heads = {1, 4, 3, 4}> {
      u = Unsqueeze(k, axis)
      e = Expand(u, wide)
      r = Reshape(e, heads)
      y = Attention(q, r, r, mask)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(ShareAttentionHeads, KeepsRepeatsOfAllHeads) {
  ExpectUnchanged("share-attention-heads", R"(
    g (float[1,4,S,4] q, float[1,2,3,4] k) => (float[1,4,S,4] y)
    <int64[1] axis = {1}, int64[5] wide = {1, 2, 2, 3, 4}, int64[4] heads = {1, 4, 3, 4}> {
      u = Unsqueeze(k, axis)
      e = Expand(u, wide)
      r = Reshape(e, heads)
      y = Attention(q, r, r)
    })",
                  {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(AbsorbAttentionCache, GivesThePresent) {
  ExpectRewrite("absorb-attention-cache", R"(
    g (float[B,2,S,4] q, float[B,2,S,4] k, float[B,2,P,4] past)
        => (float[B,2,S,4] y, float[B,2,T,4] keys,
            float[B,2,T,4] values) {
      keys = Concat<axis = 2>(past, k)
      values = Concat<axis = -2>(past, q)
      y = Attention(q, keys, values)
    })",
                R"(
    g (float[B,2,S,4] q, float[B,2,S,4] k, float[B,2,P,4] past)
        => (float[B,2,S,4] y, float[B,2,T,4] keys,
            float[B,2,T,4] values) {
      y, keys, values = Attention(q, k, q, , past, past)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(AbsorbAttentionCache, RefusesCacheThatIsRead) {
  ExpectRefusal("absorb-attention-cache", "other nodes", R"(
    g (float[B,2,S,4] q, float[B,2,S,4] k, float[B,2,P,4] past)
        => (float[B,2,S,4] y, float[B,2,T,4] keys,
            float[B,2,T,4] values) {
      keys = Concat<axis = 2>(past, k)
      values = Concat<axis = -2>(past, q)
      o = Attention(q, keys, values)
      m = ReduceMax(keys)
      y = Add(o, m)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(AbsorbAttentionHeads, TakesTokens) {
  ExpectRewrite("absorb-attention-heads", R"(
    g (float[B,S,8] x) => (float[B,S,8] y)
    <int64[4] heads = {0, 0, 2, 4}, int64[3] tokens = {0, 0, 8}> {
      q4 = Reshape(x, heads)
      q = Transpose<perm = [0, 2, 1, 3]>(q4)
      k4 = Reshape(x, heads)
      k = Transpose<perm = [0, 2, 1, 3]>(k4)
      v4 = Reshape(x, heads)
      v = Transpose<perm = [0, 2, 1, 3]>(v4)
      o = Attention(q, k, v)
      t = Transpose<perm = [0, 2, 1, 3]>(o)
      y = Reshape(t, tokens)
    })",
                R"(
    g (float[B,S,8] x) => (float[B,S,8] y) {
      y = Attention<q_num_heads = 2, kv_num_heads = 2>(x, x, x)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(AbsorbAttentionHeads, CutsPackedProjections) {
  ExpectRewrite("absorb-attention-heads", R"(
    g (float[B,S,16] x) => (float[B,S,8] y)
    <int64[5] packed = {0, 0, 2, 2, 4}, int64[3] tokens = {0, 0, 8}, int64 zero = {0},
     int64 one = {1}> {
      r = Reshape(x, packed)
      p = Transpose<perm = [2, 0, 3, 1, 4]>(r)
      q = Gather(p, zero)
      k = Gather(p, one)
      o = Attention(q, k, k)
      t = Transpose<perm = [0, 2, 1, 3]>(o)
      y = Reshape(t, tokens)
    })",
                R"(
    g (float[B,S,16] x) => (float[B,S,8] y)
    <int64[1] start = {0}, int64[1] middle = {8}, int64[1] end = {16}, int64[1] axis = {2}> {
      q = Slice(x, start, middle, axis)
      k = Slice(x, middle, end, axis)
      v = Slice(x, middle, end, axis)
      y = Attention<q_num_heads = 2, kv_num_heads = 2>(q, k, v)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

TEST(AbsorbAttentionHeads, RefusesWithoutGain) {
  ExpectRefusal("absorb-attention-heads", "save no node", R"(
    g (float[B,2,S,4] x) => (float[B,2,S,4] y) {
      y = Attention(x, x, x)
    })",
                {.opset = 23, .trials = {.tries_empty_dims = false}});
}

}  // namespace
}  // namespace onnxfold
