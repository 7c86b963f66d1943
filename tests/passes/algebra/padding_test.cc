#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(AbsorbPad, AddsToPadsOfConv) {
  ExpectRewrite("absorb-pad", R"(
    g (float[N,1,4] x) => (float[N,1,5] y)
    <int64[6] pads = {0, 0, 1, 0, 0, 0}, float[1,1,2] w = {1, 2}> {
      p = Pad(x, pads)
      y = Conv<pads = [0, 1]>(p, w)
    })",
                R"(
    g (float[N,1,4] x) => (float[N,1,5] y)
    <float[1,1,2] w = {1, 2}> {
      y = Conv<pads = [1, 1]>(x, w)
    })");
}

TEST(AbsorbPad, CountsPadsOfAveragePool) {
  ExpectRewrite("absorb-pad", R"(
    g (float[N,1,4] x) => (float[N,1,4] y)
    <int64[6] pads = {0, 0, 1, 0, 0, 0}> {
      p = Pad(x, pads)
      y = AveragePool<kernel_shape = [2]>(p)
    })",
                R"(
    g (float[N,1,4] x) => (float[N,1,4] y) {
      y = AveragePool<kernel_shape = [2], pads = [1, 0], count_include_pad = 1>(x)
    })");
}

TEST(AbsorbPad, GoesIntoMaxPoolAfterRelu) {
  ExpectRewrite("absorb-pad", R"(
    g (float[N,1,4] x) => (float[N,1,4] y)
    <int64[6] pads = {0, 0, 1, 0, 0, 0}> {
      r = Relu(x)
      p = Pad(r, pads)
      y = MaxPool<kernel_shape = [2]>(p)
    })",
                R"(
    g (float[N,1,4] x) => (float[N,1,4] y) {
      r = Relu(x)
      y = MaxPool<kernel_shape = [2], pads = [1, 0]>(r)
    })");
}

TEST(AbsorbPad, MatchesZeroPoint) {
  ExpectRewrite("absorb-pad", R"(
    g (uint8[1,1,4] x) => (int32[1,1,4] y)
    <int64[6] pads = {0, 0, 1, 0, 0, 0}, uint8[1,1,2] w = {1, 2}, uint8 z = {3}> {
      p = Pad(x, pads, z)
      y = ConvInteger(p, w, z)
    })",
                R"(
    g (uint8[1,1,4] x) => (int32[1,1,4] y)
    <uint8[1,1,2] w = {1, 2}, uint8 z = {3}> {
      y = ConvInteger<pads = [1, 0]>(x, w, z)
    })");
}

TEST(AbsorbPad, RefusesZerosInMaxPool) {
  ExpectRefusal("absorb-pad", "other values", R"(
    g (float[N,1,4] x) => (float[N,1,4] y)
    <int64[6] pads = {0, 0, 1, 0, 0, 0}> {
      p = Pad(x, pads)
      y = MaxPool<kernel_shape = [2]>(p)
    })");
}

TEST(AbsorbPad, RefusesAutoPad) {
  ExpectRefusal("absorb-pad", "of its own", R"(
    g (float[N,1,4] x) => (float[N,1,5] y)
    <int64[6] pads = {0, 0, 1, 0, 0, 0}, float[1,1,2] w = {1, 2}> {
      p = Pad(x, pads)
      y = Conv<auto_pad = "SAME_UPPER">(p, w)
    })");
}

TEST(AbsorbPad, RefusesCrop) {
  ExpectRefusal("absorb-pad", "crops", R"(
    g (float[N,1,4] x) => (float[N,1,2] y)
    <int64[6] pads = {0, 0, -1, 0, 0, 0}, float[1,1,2] w = {1, 2}> {
      p = Pad(x, pads)
      y = Conv(p, w)
    })");
}

}  // namespace
}  // namespace onnxfold
