#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(FuseNormalization, FusesPyTorchForm) {
  ExpectRewrite("fuse-normalization, absorb-into-normalization", R"(
    g (float[N,3] x, float[3] g, float[3] b) => (float[N,3] y)
    <int64[1] axes = {1}, float two = {2}, float eps = {0.25}> {
      m = ReduceMean(x, axes)
      d = Sub(x, m)
      p = Pow(d, two)
      v = ReduceMean(p, axes)
      e = Add(v, eps)
      s = Sqrt(e)
      n = Div(d, s)
      t = Mul(n, g)
      y = Add(t, b)
    })",
                R"(
    g (float[N,3] x, float[3] g, float[3] b) => (float[N,3] y) {
      y = LayerNormalization<axis = -1, epsilon = 0.25>(x, g, b)
    })");
}

TEST(FuseNormalization, FusesKerasForm) {
  ExpectRewrite("fuse-normalization, absorb-into-normalization", R"(
    g (float[N,3] x, float[3] g, float[3] b) => (float[N,3] y)
    <int64[1] axes = {1}, float two = {2}, float eps = {0.25}> {
      m = ReduceMean(x, axes)
      d = Sub(x, m)
      p = Pow(d, two)
      v = ReduceMean(p, axes)
      e = Add(v, eps)
      s = Sqrt(e)
      r = Reciprocal(s)
      f = Mul(r, g)
      xf = Mul(x, f)
      mf = Mul(m, f)
      o = Sub(b, mf)
      y = Add(xf, o)
    })",
                R"(
    g (float[N,3] x, float[3] g, float[3] b) => (float[N,3] y) <int64[1] axes = {1}> {
      m = ReduceMean(x, axes)
      d = Sub(x, m)
      y = LayerNormalization<axis = -1, epsilon = 0.25>(d, g, b)
    })");
}

TEST(FuseNormalization, FusesVarianceFromMeanSquare) {
  ExpectRewrite("fuse-normalization, absorb-into-normalization", R"(
    g (float[N,3] x, float[3] g, float[3] b) => (float[N,3] y)
    <int64[1] axes = {1}, float two = {2}, float eps = {0.25}> {
      m = ReduceMean(x, axes)
      p = Mul(x, x)
      q = ReduceMean(p, axes)
      mm = Mul(m, m)
      v = Sub(q, mm)
      e = Add(v, eps)
      s = Sqrt(e)
      f = Div(g, s)
      d = Sub(x, m)
      t = Mul(d, f)
      y = Add(t, b)
    })",
                R"(
    g (float[N,3] x, float[3] g, float[3] b) => (float[N,3] y) {
      y = LayerNormalization<axis = -1, epsilon = 0.25>(x, g, b)
    })");
}

TEST(FuseNormalization, FusesRmsBetweenCasts) {
  ExpectRewrite("fuse-normalization, absorb-into-normalization", R"(
    g (float16[N,3] h, float16[3] g) => (float16[N,3] y)
    <int64[1] axes = {1}, float two = {2}, float eps = {0.25}> {
      x = Cast<to = 1>(h)
      p = Pow(x, two)
      v = ReduceMean(p, axes)
      e = Add(v, eps)
      s = Sqrt(e)
      r = Reciprocal(s)
      n = Mul(x, r)
      c = Cast<to = 10>(n)
      y = Mul(g, c)
    })",
                R"(
    g (float16[N,3] h, float16[3] g) => (float16[N,3] y) {
      y = RMSNormalization<axis = -1, epsilon = 0.25>(h, g)
    })",
                {.opset = 23});
}

TEST(FuseNormalization, FusesInstanceNormalization) {
  ExpectRewrite("fuse-normalization, absorb-into-normalization", R"(
    g (float[B,1,N] a) => (float[B,2,N] y)
    <int64[1] axes = {2}, float two = {2}, float eps = {0.25}, float[2,1,1] w = {1, 2}> {
      x = Conv(a, w)
      m = ReduceMean(x, axes)
      d = Sub(x, m)
      p = Pow(d, two)
      v = ReduceMean(p, axes)
      e = Add(v, eps)
      s = Sqrt(e)
      y = Div(d, s)
    })",
                R"(
    g (float[B,1,N] a) => (float[B,2,N] y)
    <float[2] ones = {1, 1}, float[2] zeros = {0, 0}, float[2,1,1] w = {1, 2}> {
      x = Conv(a, w)
      y = InstanceNormalization<epsilon = 0.25>(x, ones, zeros)
    })");
}

TEST(FuseNormalization, RefusesInstancesThatMayBeEmpty) {
  ExpectRefusal("fuse-normalization", "crashes", R"(
    g (float[B,2,N] x) => (float[B,2,N] y)
    <int64[1] axes = {2}, float two = {2}, float eps = {0.25}> {
      m = ReduceMean(x, axes)
      d = Sub(x, m)
      p = Pow(d, two)
      v = ReduceMean(p, axes)
      e = Add(v, eps)
      s = Sqrt(e)
      y = Div(d, s)
    })");
}

TEST(FuseNormalization, KeepsOtherAxes) {
  ExpectUnchanged("fuse-normalization, absorb-into-normalization", R"(
    g (float[N,3] x, float[3] g, float[3] b) => (float[N,3] y)
    <int64[1] axes = {0}, float two = {2}, float eps = {0.25}> {
      m = ReduceMean(x, axes)
      d = Sub(x, m)
      p = Pow(d, two)
      v = ReduceMean(p, axes)
      e = Add(v, eps)
      s = Sqrt(e)
      y = Div(d, s)
    })");
}

TEST(FuseNormalization, RefusesDynamicAxis) {
  ExpectRefusal("fuse-normalization", "dynamic", R"(
    g (float[2,N] x) => (float[2,N] y)
    <int64[1] axes = {1}, float two = {2}, float eps = {0.25}> {
      m = ReduceMean(x, axes)
      d = Sub(x, m)
      p = Pow(d, two)
      v = ReduceMean(p, axes)
      e = Add(v, eps)
      s = Sqrt(e)
      y = Div(d, s)
    })");
}

TEST(AbsorbIntoNormalization, KeepsScaleForEachRow) {
  ExpectUnchanged("absorb-into-normalization", R"(
    g (float[3,3] x, float[3,1] g) => (float[3,3] y)
    <float[3] ones = {1, 1, 1}> {
      n = LayerNormalization(x, ones)
      y = Mul(n, g)
    })");
}

}  // namespace
}  // namespace onnxfold
