#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(FuseGelu, FusesErf) {
  ExpectRewrite("fuse-gelu", R"(
    g (float[N] x) => (float[N] y)
    <float root = {1.4142135}, float one = {1}, float half = {0.5}> {
      d = Div(x, root)
      e = Erf(d)
      a = Add(e, one)
      p = Mul(x, a)
      y = Mul(p, half)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Gelu(x)
    })",
                {.opset = 20});
}

TEST(FuseGelu, FusesErfc) {
  ExpectRewrite("fuse-gelu", R"(
    g (float[N] x) => (float[N] y)
    <float c = {-0.70710678}, float one = {1}, float half = {0.5}> {
      h = Mul(half, x)
      d = Mul(x, c)
      e = Erf(d)
      a = Sub(one, e)
      y = Mul(h, a)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Gelu(x)
    })",
                {.opset = 20});
}

TEST(FuseGelu, FusesTanh) {
  ExpectRewrite("fuse-gelu", R"(
    g (float[N] x) => (float[N] y)
    <float three = {3}, float k = {0.044715}, float c = {0.7978846}, float one = {1},
     float half = {0.5}> {
      cube = Pow(x, three)
      m = Mul(cube, k)
      s = Add(x, m)
      u = Mul(s, c)
      t = Tanh(u)
      a = Add(t, one)
      h = Mul(a, half)
      y = Mul(x, h)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Gelu<approximate = "tanh">(x)
    })",
                {.opset = 20});
}

TEST(FuseGelu, RefusesOtherConstants) {
  ExpectRefusal("fuse-gelu", "constants", R"(
    g (float[N] x) => (float[N] y)
    <float root = {1.41}, float one = {1}, float half = {0.5}> {
      d = Div(x, root)
      e = Erf(d)
      a = Add(e, one)
      p = Mul(x, a)
      y = Mul(p, half)
    })",
                {.opset = 20});
}

TEST(FuseGelu, RefusesOldOpset) {
  ExpectRefusal("fuse-gelu", "--opset 20", R"(
    g (float[N] x) => (float[N] y)
    <float root = {1.4142135}, float one = {1}, float half = {0.5}> {
      d = Div(x, root)
      e = Erf(d)
      a = Add(e, one)
      p = Mul(x, a)
      y = Mul(p, half)
    })");
}

TEST(FuseHardSwish, FusesClip) {
  ExpectRewrite("fuse-hard-swish", R"(
    g (float[N] x) => (float[N] y)
    <float three = {3}, float zero = {0}, float six = {6}> {
      a = Add(x, three)
      c = Clip(a, zero, six)
      p = Mul(x, c)
      y = Div(p, six)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = HardSwish(x)
    })");
}

TEST(FuseHardSwish, UsesHardSigmoidInOldOpset) {
  ExpectRewrite("fuse-hard-swish", R"(
    g (float[N] x) => (float[N] y)
    <float three = {3}, float zero = {0}, float six = {6}> {
      a = Add(x, three)
      c = Clip(a, zero, six)
      p = Mul(x, c)
      y = Div(p, six)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      h = HardSigmoid<alpha = 0.16666667, beta = 0.5>(x)
      y = Mul(x, h)
    })",
                {.opset = 13});
}

TEST(FuseHardSwish, RefusesDefaultSlope) {
  ExpectRefusal("fuse-hard-swish", "constants", R"(
    g (float[N] x) => (float[N] y) {
      h = HardSigmoid(x)
      y = Mul(x, h)
    })");
}

TEST(FuseHardSigmoid, FusesClip) {
  ExpectRewrite("fuse-hard-sigmoid", R"(
    g (float[N] x) => (float[N] y)
    <float three = {3}, float zero = {0}, float six = {6}> {
      a = Add(x, three)
      c = Clip(a, zero, six)
      y = Div(c, six)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = HardSigmoid<alpha = 0.16666667, beta = 0.5>(x)
    })");
}

TEST(FuseHardSigmoid, KeepsTopJustBelowOne) {
  ExpectUnchanged("fuse-hard-sigmoid", R"(
    g (float[N] x) => (float[N] y)
    <float three = {3}, float zero = {0}, float top = {0.9999999}> {
      a = Add(x, three)
      y = Clip(a, zero, top)
    })");
}

TEST(FuseHardSigmoid, RefusesDistantRamp) {
  ExpectRefusal("fuse-hard-sigmoid", "too far", R"(
    g (float[N] x) => (float[N] y)
    <float three = {1e6}, float zero = {0}, float six = {6}> {
      a = Add(x, three)
      c = Clip(a, zero, six)
      y = Div(c, six)
    })");
}

TEST(FuseMish, Fuses) {
  ExpectRewrite("fuse-mish", R"(
    g (float[N] x) => (float[N] y) {
      s = Softplus(x)
      t = Tanh(s)
      y = Mul(t, x)
    })",
                R"(
    g (float[N] x) => (float[N] y) {
      y = Mish(x)
    })");
}

TEST(FuseMish, RefusesOldOpset) {
  ExpectRefusal("fuse-mish", "--opset 18", R"(
    g (float[N] x) => (float[N] y) {
      s = Softplus(x)
      t = Tanh(s)
      y = Mul(t, x)
    })",
                {.opset = 17});
}

TEST(FuseLogSoftmax, KeepsAxis) {
  ExpectRewrite("fuse-log-softmax", R"(
    g (float[3,N] x) => (float[3,N] y) {
      s = Softmax<axis = 0>(x)
      y = Log(s)
    })",
                R"(
    g (float[3,N] x) => (float[3,N] y) {
      y = LogSoftmax<axis = 0>(x)
    })");
}

TEST(FuseLogSoftmax, RefusesSharedSoftmax) {
  ExpectRefusal("fuse-log-softmax", "other uses", R"(
    g (float[N] x) => (float[N] y, float[N] s) {
      s = Softmax(x)
      y = Log(s)
    })");
}

}  // namespace
}  // namespace onnxfold
