#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(MergePads, AddsBorders) {
  ExpectRewrite("merge-pads", R"(
    g (float[N,2] x) => (float[?,5] y) {
      a = Pad(x, #[1, 0, 0, 1])
      y = Pad(a, #[2, 0], #0.0, #[-1])
    })"_onnx,
                R"(
    g (float[N,2] x) => (float[?,5] y) {
      y = Pad(x, #[1, 2, 0, 1])
    })"_onnx);
}

TEST(MergePads, RefusesOtherFiller) {
  ExpectRefusal("merge-pads", "one constant", R"(
    g (float[2] x) => (float[4] y) {
      a = Pad(x, #[1, 0])
      y = Pad(a, #[1, 0], #1.0)
    })"_onnx);
}

TEST(MergePads, RefusesCropping) {
  ExpectRefusal("merge-pads", "may crop", R"(
    g (float[3] x) => (float[3] y) {
      a = Pad(x, #[-1, 0])
      y = Pad(a, #[1, 0])
    })"_onnx);
}

TEST(SliceThroughPad, InsideTheData) {
  ExpectRewrite("slice-through-pad", R"(
    g (float[3,4] x) => (float[3,2] y) {
      a = Pad<mode = "edge">(x, #[1, 1, 1, 1])
      y = Slice(a, #[1, 2], #[4, 4])
    })"_onnx,
                R"(
    g (float[3,4] x) => (float[3,2] y) {
      y = Slice(x, #[1], #[3], #[1])
    })"_onnx);
}

TEST(SliceThroughPad, SmallerPad) {
  ExpectRewrite("slice-through-pad", R"(
    g (float[N,4] x) => (float[N,5] y) {
      a = Pad(x, #[0, 1, 0, 1], #2.0)
      y = Slice(a, #[1], #[end], #[1])
    })"_onnx,
                R"(
    g (float[N,4] x) => (float[N,5] y) {
      y = Pad(x, #[0, 0, 0, 1], #2.0)
    })"_onnx);
}

TEST(SliceThroughPad, OnePosition) {
  ExpectRewrite("slice-through-pad", R"(
    g (float[N,4] x) => (float[N] y) {
      a = Pad(x, #[0, 1, 0, 0])
      y = Gather<axis = 1>(a, #-1)
    })"_onnx,
                R"(
    g (float[N,4] x) => (float[N] y) {
      y = Gather<axis = 1>(x, #3)
    })"_onnx);
}

TEST(SliceThroughPad, RefusesShift) {
  ExpectRefusal("slice-through-pad", "both a Pad and a Slice", R"(
    g (float[4] x) => (float[4] y) {
      a = Pad(x, #[1, 0])
      y = Slice(a, #[0], #[-1])
    })"_onnx);
}

}  // namespace
}  // namespace onnxfold
