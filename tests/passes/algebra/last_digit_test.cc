// Regroupings that are right in the reals, and wrong by far more than rounding in floats.
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

void ExpectPipelineKeepsResults(std::string_view text, const Trials& trials = {}) {
  std::string result = Serialized(text);
  ASSERT_TRUE(OptimizeSerialized(result).ok());
  ExpectSameResults(Serialized(text), result, trials);
}

TEST(Regrouping, KeepsAQuotientThatIsFloored) {
  const Trials multiples{.inputs = {{"x", Floats({4, 1}, {41, 82, 164, 328})}}};
  ExpectPipelineKeepsResults(R"(
    g (float[4,1] x) => (float[4,1] y) <float[1,1] w = {1}, float c = {41}> {
      m = MatMul(x, w)
      d = Div(m, c)
      y = Floor(d)
    })",
                             multiples);
  ExpectPipelineKeepsResults(R"(
    g (float[4,1] x) => (float[4,1] y) <float[1,1] w = {1}, float c = {41}> {
      d = Div(x, c)
      m = MatMul(d, w)
      y = Floor(m)
    })",
                             multiples);
}

TEST(Regrouping, KeepsAnEpsilonOutOfABias) {
  ExpectPipelineKeepsResults(R"(
    g (float[1,1] x) => (float[1,1] y) <float[1,1] w = {1}, float[1] b = {1}, float[1] c = {1e-9}> {
      m = Gemm(x, w, b)
      a = Add(m, c)
      y = Log(a)
    })",
                             {.inputs = {{"x", Floats({1, 1}, {-1})}}});
}

TEST(Regrouping, KeepsAFactorWhenAPieceOrAProductIsEmpty) {
  ExpectPipelineKeepsResults(R"(
    g (float[2,1] x, int64[2] s) => (float[2,?] y, float[2,?] z) <float c = {2}, float d = {3}> {
      m = Mul(x, c)
      p, z = Split<axis = 1>(m, s)
      y = Mul(p, d)
    })",
                             {.inputs = {{"s", Int64s({2}, {0, 1})}}});
  ExpectPipelineKeepsResults(R"(
    g (float[2,K] x, float[K,3] w) => (float[2,3] y) <float[3] b = {1, 2, 3}, float c = {2}> {
      s = MatMul(x, w)
      a = Add(s, b)
      y = Mul(a, c)
    })");
}

TEST(Regrouping, KeepsTheBoundsOfAClipScalar) {
  ExpectPipelineKeepsResults(R"(
    g (float[1,3] x) => (float[1,3] y) <int64[1] a = {0}, float[1] z = {0}> {
      r = Squeeze(x, a)
      q = Clip(r, z)
      y = Unsqueeze(q, a)
    })");
}

}  // namespace
}  // namespace onnxfold
