#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(SlicesToSplit, WithGap) {
  ExpectRewrite("slices-to-split", R"(
    g (float[N,6] x) => (float[N,2] y, float[N,3] z) {
      z = Slice(x, #[-3], #[end], #[-1])
      y = Gather<axis = 1>(x, #[0, 1])
    })"_onnx,
                R"(
    g (float[N,6] x) => (float[N,2] y, float[N,3] z) {
      y, gap, z = Split<axis = 1>(x, #[2, 1, 3])
    })"_onnx);
}

TEST(SlicesToSplit, LeavesOverlappingSlice) {
  ExpectRewrite("slices-to-split", R"(
    g (float[4] x) => (float[2] y, float[2] z, float[3] w) {
      y = Slice(x, #[0], #[2])
      z = Slice(x, #[2], #[4])
      w = Slice(x, #[0], #[3])
    })"_onnx,
                R"(
    g (float[4] x) => (float[2] y, float[2] z, float[3] w) {
      y, z = Split<axis = 0>(x, #[2, 2])
      w = Slice(x, #[0], #[3])
    })"_onnx);
}

TEST(SlicesToSplit, ScalarGathersThatAreReshaped) {
  ExpectRewrite("slices-to-split", R"(
    g (float[N,2,6] x) => (float[N,2,3] y, float[N,3,2] z) {
      a = Gather<axis = 1>(x, #0)
      b = Gather<axis = 1>(x, #1)
      y = Reshape(a, #[0, 2, 3])
      z = Reshape(b, #[0, 3, 2])
    })"_onnx,
                R"(
    g (float[N,2,6] x) => (float[N,2,3] y, float[N,3,2] z) {
      a, b = Split<axis = 1>(x, #[1, 1])
      y = Reshape(a, #[0, 2, 3])
      z = Reshape(b, #[0, 3, 2])
    })"_onnx);
}

TEST(SlicesToSplit, KeepsScalarGathers) {
  ExpectUnchanged("slices-to-split", R"(
    g (float[N,2] x) => (float[N] y, float[N] z) {
      y = Gather<axis = 1>(x, #0)
      z = Gather<axis = 1>(x, #1)
    })"_onnx);
}

TEST(SlicesToSplit, KeepsDynamicAxis) {
  ExpectUnchanged("slices-to-split", R"(
    g (float[N] x) => (float[?] y, float[?] z) {
      y = Slice(x, #[0], #[2])
      z = Slice(x, #[2], #[end])
    })"_onnx);
}

TEST(SlicesToSplit, RefusesSmallParts) {
  ExpectRefusal("slices-to-split", "twice as much", R"(
    g (float[9] x) => (float[1] y, float[1] z) {
      y = Slice(x, #[0], #[1])
      z = Slice(x, #[8], #[9])
    })"_onnx);
}

TEST(MergeIntoSplit, SliceAndSplit) {
  ExpectRewrite("merge-into-split", R"(
    g (float[8] x) => (float[2] y, float[1] z, float[3] w) {
      a, b = Split<num_outputs = 2>(x)
      y = Slice(a, #[1], #[3])
      z, w = Split(b, #[1, 3])
    })"_onnx,
                R"(
    g (float[8] x) => (float[2] y, float[1] z, float[3] w) {
      front, y, gap, z, w = Split<axis = 0>(x, #[1, 2, 1, 1, 3])
    })"_onnx);
}

TEST(MergeIntoSplit, SliceInFront) {
  ExpectRewrite("merge-into-split", R"(
    g (float[N,2] x) => (float[N,1] y, float[N,1] z) {
      a = Slice(x, #[-1], #[front], #[1], #[-1])
      y, z = Split<axis = 1, num_outputs = 2>(a)
    })"_onnx,
                R"(
    g (float[N,2] x) => (float[N,1] y, float[N,1] z) {
      z, y = Split<axis = 1>(x, #[1, 1])
    })"_onnx);
}

TEST(MergeIntoSplit, KeepsOtherAxis) {
  ExpectUnchanged("merge-into-split", R"(
    g (float[4,2] x) => (float[2,1] y, float[2,2] b) {
      a, b = Split<num_outputs = 2>(x)
      y = Slice(a, #[0], #[1], #[1])
    })"_onnx);
}

TEST(SplitToSlice, OneUsedPiece) {
  ExpectRewrite("split-to-slice", R"(
    g (float[5] x) => (float[2] y) {
      a, y = Split<num_outputs = 2>(x)
    })",
                R"(
    g (float[5] x) => (float[2] y) {
      y = Slice(x, #[3], #[5], #[0])
    })"_onnx);
}

TEST(SplitToSlice, RefusesDynamicAxis) {
  ExpectRefusal("split-to-slice", "not constant", R"(
    g (float[N] x) => (float[?] y) {
      a, y = Split<num_outputs = 2>(x)
    })");
}

TEST(SplitBeforeReshape, PackedHeads) {
  ExpectRewrite("split-before-reshape", R"(
    g (float[N,12] x) => (float[N,2,3] y, float[N,3,2] z) {
      a = Reshape(x, #[0, 2, 6])
      b, c = Split<axis = 1, num_outputs = 2>(a)
      y = Reshape(b, #[0, 2, 3])
      z = Reshape(c, #[0, 3, 2])
    })"_onnx,
                R"(
    g (float[N,12] x) => (float[N,2,3] y, float[N,3,2] z) {
      b, c = Split<axis = 1>(x, #[6, 6])
      y = Reshape(b, #[0, 2, 3])
      z = Reshape(c, #[0, 3, 2])
    })"_onnx);
}

TEST(SplitBeforeReshape, RefusesCutWithinRow) {
  ExpectRefusal("split-before-reshape", "within a row", R"(
    g (float[3,2] x) => (float[3] y, float[3] z) {
      a = Reshape(x, #[2, 3])
      b, c = Split<num_outputs = 2>(a)
      y = Squeeze(b, #[0])
      z = Squeeze(c, #[0])
    })"_onnx);
}

}  // namespace
}  // namespace onnxfold
