#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(ResolveSequence, FollowsInsertionsAndErasures) {
  ExpectRewrite("resolve-sequence", R"(
    g (float[A] a, float[B] b) => (float[?] y, float[A] z, int64 n) <int64 back = {-1}> {
      s0 = SequenceEmpty()
      s1 = SequenceInsert(s0, a)
      s2 = SequenceInsert(s1, b, back)
      s3 = SequenceInsert(s2, b)
      s4 = SequenceErase(s3)
      y = ConcatFromSequence<axis = 0>(s4)
      last = SequenceAt(s4, back)
      z = Neg(last)
      n = SequenceLength(s3)
    })",
                R"(
    g (float[A] a, float[B] b) => (float[?] y, float[A] z, int64 n) <int64 n = {3}> {
      y = Concat<axis = 0>(b, a)  z = Neg(a)
    })");
}

TEST(ResolveSequence, Stacks) {
  ExpectRewrite("resolve-sequence", R"(
    g (float[2,3] a, float[2,3] b) => (float[2,2,3] y) {
      s = SequenceConstruct(a, b)  y = ConcatFromSequence<axis = -2, new_axis = 1>(s)
    })",
                R"(
    g (float[2,3] a, float[2,3] b) => (float[2,2,3] y) <int64[3] s = {2, 2, 3}> {
      c = Concat<axis = 1>(a, b)  y = Reshape(c, s)
    })");
  ExpectRewrite("resolve-sequence", R"(
    g (float[N] a, float[N] b) => (float[N,2] y) {
      s = SequenceConstruct(a, b)  y = ConcatFromSequence<axis = -1, new_axis = 1>(s)
    })",
                R"(
    g (float[N] a, float[N] b) => (float[N,2] y) <int64[1] last = {-1}> {
      p = Unsqueeze(a, last)  q = Unsqueeze(b, last)  y = Concat<axis = -1>(p, q)
    })");
}

TEST(ResolveSequence, SplitsUnevenly) {
  ExpectRewrite("resolve-sequence", R"(
    g (float[N,5] x) => (float[N,1] y) <int64 two = {2}> {
      s = SplitToSequence<axis = 1>(x, two)  y = SequenceAt(s, two)
    })",
                R"(
    g (float[N,5] x) => (float[N,1] y) <int64[3] sizes = {2, 2, 1}> {
      a, b, y = Split<axis = 1>(x, sizes)
    })");
}

TEST(ResolveSequence, IndexesAnUnboundTensor) {
  ExpectRewrite("resolve-sequence", R"(
    g (float[N,2] x, int64 i) => (float[2] y) {
      s = SplitToSequence<keepdims = 0>(x)  y = SequenceAt(s, i)
    })",
                "g (float[N,2] x, int64 i) => (float[2] y) { y = Gather<axis = 0>(x, i) }");
}

TEST(ResolveSequence, NeedsToKnowTheElements) {
  ExpectRefusal("resolve-sequence", "number of pieces", R"(
    g (float[N] x) => (float[?] y) <int64 two = {2}> {
      s = SplitToSequence(x, two)  y = SequenceAt(s, two)
    })");
  ExpectRefusal("resolve-sequence", "position", R"(
    g (float[N] x, int64 i) => (float[N] y) { s = SequenceConstruct(x, x)  y = SequenceAt(s, i) })");
}

TEST(ResolveOptional, LooksThroughWhatIsKnown) {
  ExpectRewrite("resolve-optional", R"(
    g (float[N] x) => (float[N] y, bool has) {
      o = Optional(x)  e = OptionalGetElement(o)  y = Neg(e)  has = OptionalHasElement(o)
    })",
                "g (float[N] x) => (float[N] y, bool has) <bool has = {1}> { y = Neg(x) }");
  ExpectUnchanged("resolve-optional",
                  "g (optional(float[N]) o) => (bool has) { has = OptionalHasElement(o) }");
}

}  // namespace
}  // namespace onnxfold
