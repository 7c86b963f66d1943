#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(CutRowsEarly, GivesATopKTheLesserK) {
  ExpectRewrite("cut-rows-early", R"(
    g (float[6] x, int64[1] k) => (float[?] y) <int64[1] zero = {0}, int64[1] two = {2}> {
      best, at = TopK(x, k)
      y = Slice(best, zero, two)
    })",
                R"(
    g (float[6] x, int64[1] k) => (float[?] y) <int64[1] zero = {0}, int64[1] two = {2}> {
      few = Min(k, two)
      best, at = TopK(x, few)
      y = Slice(best, zero, two)
    })",
                {.trials = {.inputs = {{"k", Int64s({1}, {5})}}}});
}

TEST(CutRowsEarly, StopsAtWorkAcrossRowsAndAtOtherReaders) {
  ExpectUnchanged("cut-rows-early", R"(
    g (float[6] x, bool[6] m) => (float[?] y, float[?] z, float[?] all) <int64[1] zero = {0}, int64[1] two = {2}> {
      rows = Compress(x, m)
      shares = Softmax(rows)
      y = Slice(shares, zero, two)
      all = Neg(rows)
      z = Slice(all, zero, two)
    })");
}

TEST(ScanToLoop, GathersEachRow) {
  ExpectRewrite("scan-to-loop", R"(
    g (float[2] start, float[N,2] x) => (float[2] y) {
      y = Scan<num_scan_inputs = 1, body = b (float[2] s, float[2] row) => (float[2] t) { t = Add(s, row) }>(start, x)
    })",
                R"(
    g (float[2] start, float[N,2] x) => (float[2] y) <int64 zero = {0}, bool yes = {1}> {
      shape = Shape(x)
      n = Gather<axis = 0>(shape, zero)
      y = Loop<body = b (int64 i, bool go, float[2] s) => (bool go, float[2] t) {
        row = Gather<axis = 0>(x, i)
        t = Add(s, row)
      }>(n, yes, start)
    })",
                {.trials = {.tries_empty_dims = false}});
}

TEST(ScanToLoop, LeavesAStaticScan) {
  ExpectRefusal("scan-to-loop", "static", R"(
    g (float[2] start, float[3,2] x) => (float[2] y) {
      y = Scan<num_scan_inputs = 1, body = b (float[2] s, float[2] row) => (float[2] t) { t = Add(s, row) }>(start, x)
    })");
}

TEST(IndexSequence, ReadsAnUnboundTensorAsPyTorchExportsIt) {
  ExpectRewrite("index-sequence", R"(
    g (float[N,2] x) => (float y) <int64 one = {1}, int64 zero = {0}> {
      rows = SplitToSequence<keepdims = 0>(x, one)
      row = SequenceAt(rows, zero)
      y = ReduceSum<keepdims = 0>(row)
    })",
                R"(
    g (float[N,2] x) => (float y) <int64 zero = {0}> {
      row = Gather<axis = 0>(x, zero)
      y = ReduceSum<keepdims = 0>(row)
    })",
                {.trials = {.tries_empty_dims = false}});
}

TEST(IndexSequence, RefusesToDropALongerAxis) {
  ExpectRefusal("index-sequence", "runtimes differ", R"(
    g (float[N] x, int64 i) => (float[?] y) <int64 two = {2}> {
      pairs = SplitToSequence<keepdims = 0>(x, two)
      y = SequenceAt(pairs, i)
    })");
}

TEST(JoinSequenceEarly, AppendsByConcat) {
  ExpectRewrite("join-sequence-early", R"(
    g (float[M] a, float[N] b) => (float[?] y) {
      one = SequenceConstruct(a)
      both = SequenceInsert(one, b)
      y = ConcatFromSequence<axis = 0>(both)
    })",
                "g (float[M] a, float[N] b) => (float[?] y) { y = Concat<axis = 0>(a, b) }");
}

TEST(JoinSequenceEarly, LeavesAListThatIsAlsoCounted) {
  ExpectUnchanged("join-sequence-early", R"(
    g (float[M] a) => (float[?] y, int64 n) {
      list = SequenceConstruct(a, a)
      n = SequenceLength(list)
      y = ConcatFromSequence<axis = 0>(list)
    })");
}

}  // namespace
}  // namespace onnxfold
