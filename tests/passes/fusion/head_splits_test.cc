#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(ShareHeadSplit, SharesAmongGroupedHeads) {
  ExpectRewrite("share-head-split", R"(
    g (float[B,S,12] x) => (float[B,2,S,4] q, float[B,1,4,S] k)
    <int64[2] sizes = {8, 4}, int64[4] two = {0, 0, 2, 4}, int64[4] one = {0, 0, 1, 4}> {
      a, b = Split<axis = -1>(x, sizes)
      c = Reshape(a, two)
      d = Reshape(b, one)
      q = Transpose<perm = [0, 2, 1, 3]>(c)
      k = Transpose<perm = [0, 2, 3, 1]>(d)
    })",
                R"(
    g (float[B,S,12] x) => (float[B,2,S,4] q, float[B,1,4,S] k)
    <int64[2] sizes = {2, 1}, int64[4] three = {0, 0, 3, 4}> {
      r = Reshape(x, three)
      t = Transpose<perm = [0, 2, 1, 3]>(r)
      q, p = Split<axis = 1>(t, sizes)
      k = Transpose<perm = [0, 1, 3, 2]>(p)
    })");
}

TEST(ShareHeadSplit, RefusesOtherHeadSize) {
  ExpectRefusal("share-head-split", "different ways", R"(
    g (float[B,S,12] x) => (float[B,2,S,4] q, float[B,2,2,S] k)
    <int64[2] sizes = {8, 4}, int64[4] two = {0, 0, 2, 4}, int64[4] one = {0, 0, 2, 2}> {
      a, b = Split<axis = -1>(x, sizes)
      c = Reshape(a, two)
      d = Reshape(b, one)
      q = Transpose<perm = [0, 2, 1, 3]>(c)
      k = Transpose<perm = [0, 2, 3, 1]>(d)
    })");
}

}  // namespace
}  // namespace onnxfold
