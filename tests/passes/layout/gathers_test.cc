#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(GatherToSlice, RestoredAxis) {
  ExpectRewrite("gather-to-slice", R"(
    g (float[N,3,4] x) => (float[N,1,4] y) {
      a = Gather<axis = 1>(x, #1)
      y = Unsqueeze(a, #[1])
    })"_onnx,
                R"(
    g (float[N,3,4] x) => (float[N,1,4] y) {
      y = Slice(x, #[1], #[2], #[1])
    })"_onnx);
}

TEST(GatherToSlice, NegativeIndexAndAxes) {
  ExpectRewrite("gather-to-slice", R"(
    g (float[N,3] x) => (float[N,1] y) {
      a = Gather<axis = -1>(x, #-1)
      y = Unsqueeze(a, #[-1])
    })"_onnx,
                R"(
    g (float[N,3] x) => (float[N,1] y) {
      y = Slice(x, #[2], #[3], #[1])
    })"_onnx);
}

TEST(GatherToSlice, EveryKindOfConsumer) {
  ExpectRewrite("gather-to-slice", R"(
    g (float[2,3,4] x) => (float[2,1,4] y, float[1,2,1,4,1] z) {
      a = Gather<axis = 1>(x, #0)
      y = Reshape(a, #[2, 1, -1])
      z = Unsqueeze(a, #[0, 2, -1])
    })"_onnx,
                R"(
    g (float[2,3,4] x) => (float[2,1,4] y, float[1,2,1,4,1] z) {
      y = Slice(x, #[0], #[1], #[1])
      z = Unsqueeze(y, #[0, 4])
    })"_onnx);
}

TEST(GatherToSlice, EvenlySpaced) {
  ExpectRewrite("gather-to-slice", R"(
    g (float[7] x) => (float[3] y, float[3] z, float[2] w) {
      y = Gather(x, #[1, 3, -2])
      z = Gather(x, #[6, 3, 0])
      w = Gather(x, #[-1, -2])
    })"_onnx,
                R"(
    g (float[7] x) => (float[3] y, float[3] z, float[2] w) {
      y = Slice(x, #[1], #[6], #[0], #[2])
      z = Slice(x, #[6], #[front], #[0], #[-3])
      w = Slice(x, #[6], #[4], #[0], #[-1])
    })"_onnx);
}

TEST(GatherToSlice, LoneScalarStillDropsItsAxis) {
  ExpectUnchanged("gather-to-slice", R"(
    g (float[1,50,8] x) => (float[1,8] y) {
      y = Gather<axis = 1>(x, #0)
    })"_onnx);
}

TEST(GatherToSlice, AxisComesBackElsewhere) {
  ExpectUnchanged("gather-to-slice", R"(
    g (float[2,3,4] x) => (float[2,4,1] y) {
      a = Gather<axis = 1>(x, #0)
      y = Unsqueeze(a, #[2])
    })"_onnx);
}

TEST(GatherToSlice, UnevenRepeatedOrOutOfRange) {
  ExpectUnchanged("gather-to-slice", R"(
    g (float[5] x) => (float[3] y, float[2] z, float[2] w) {
      y = Gather(x, #[0, 1, 3])
      z = Gather(x, #[1, 1])
      w = Gather(x, #[4, 5])
    })"_onnx);
}

TEST(GatherToSlice, RefusesMixedConsumers) {
  ExpectRefusal("gather-to-slice", "need the axis dropped", R"(
    g (float[2,3] x) => (float[2,1] y, float[2] z) {
      a = Gather<axis = 1>(x, #0)
      y = Unsqueeze(a, #[1])
      z = Exp(a)
    })"_onnx);
}

TEST(GatherToSlice, RefusesStepsBeforeOpset10) {
  ExpectRefusal("gather-to-slice", "needs --opset 10", R"(
    g (float[5] x) => (float[2] y)
    <int64[2] i = {0, 2}> {
      y = Gather(x, i)
    })",
                {.opset = 9});
}

TEST(GatherToDynamicSlice, LastPosition) {
  ExpectRewrite("gather-to-dynamic-slice", R"(
    g (float[B,S] x) => (float[B,1] y) {
      a = Gather<axis = 1>(x, #-1)
      y = Unsqueeze(a, #[1])
    })"_onnx,
                R"(
    g (float[B,S] x) => (float[B,1] y) {
      y = Slice(x, #[-1], #[end], #[1])
    })"_onnx);
}

TEST(GatherToDynamicSlice, FromEitherEnd) {
  ExpectRewrite("gather-to-dynamic-slice", R"(
    g (float[S] x) => (float[2] y, float[3] z, float[2] w) {
      y = Gather(x, #[0, 2])
      z = Gather(x, #[-1, -2, -3])
      w = Gather(x, #[-3, -2])
    })"_onnx,
                R"(
    g (float[S] x) => (float[2] y, float[3] z, float[2] w) {
      y = Slice(x, #[0], #[3], #[0], #[2])
      z = Slice(x, #[-1], #[-4], #[0], #[-1])
      w = Slice(x, #[-3], #[-1], #[0])
    })"_onnx);
}

TEST(GatherToDynamicSlice, KeepsRunThatWraps) {
  ExpectUnchanged("gather-to-dynamic-slice", R"(
    g (float[S] x) => (float[3] y) {
      y = Gather(x, #[-1, 0, 1])
    })"_onnx);
}

TEST(GatherToSqueeze, OnlyPosition) {
  ExpectRewrite("gather-to-squeeze", R"(
    g (float[N,1] x) => (float[N] y) {
      y = Gather<axis = 1>(x, #-1)
    })"_onnx,
                R"(
    g (float[N,1] x) => (float[N] y) {
      y = Squeeze(x, #[1])
    })"_onnx);
}

TEST(GatherToSqueeze, KeepsDynamicAxis) {
  ExpectUnchanged("gather-to-squeeze", R"(
    g (float[N,2] x) => (float[2] y) {
      y = Gather(x, #0)
    })"_onnx);
}

TEST(SliceToGather, FixedAxis) {
  ExpectRewrite("slice-to-gather", R"(
    g (float[N,3] x) => (float[N] y) {
      a = Slice(x, #[2], #[9], #[1])
      y = Reshape(a, #[-1])
    })"_onnx,
                R"(
    g (float[N,3] x) => (float[N] y) {
      y = Gather<axis = 1>(x, #2)
    })"_onnx);
}

TEST(SliceToGather, DynamicAxis) {
  ExpectRewrite("slice-to-gather", R"(
    g (float[S,2] x) => (float[2] y, float[2] z) {
      a = Slice(x, #[-1], #[end])
      y = Squeeze(a, #[0])
      b = Slice(x, #[1], #[2])
      z = Squeeze(b, #[0])
    })"_onnx,
                R"(
    g (float[S,2] x) => (float[2] y, float[2] z) {
      y = Gather<axis = 0>(x, #-1)
      z = Gather<axis = 0>(x, #1)
    })"_onnx);
}

TEST(SliceToGather, RefusesToUnbindManyRows) {
  ExpectRefusal("slice-to-gather", "small blocks", R"(
    g (float[N,2] x) => (float[N] y, float[N] z) {
      a, b = Split<axis = 1, num_outputs = 2>(x)
      y = Squeeze(a, #[1])
      z = Squeeze(b, #[1])
    })"_onnx);
}

TEST(SliceToGather, Unbind) {
  ExpectRewrite("slice-to-gather", R"(
    g (float[N,2,8] x) => (float[N,8] y, float[N,8] z) {
      a, b = Split<axis = 1, num_outputs = 2>(x)
      y = Squeeze(a, #[1])
      z = Squeeze(b, #[1])
    })"_onnx,
                R"(
    g (float[N,2,8] x) => (float[N,8] y, float[N,8] z) {
      y = Gather<axis = 1>(x, #0)
      z = Gather<axis = 1>(x, #1)
    })"_onnx);
}

TEST(SliceToGather, KeepsWiderBoundsOnDynamicAxis) {
  ExpectUnchanged("slice-to-gather", R"(
    g (float[S,2] x) => (float[2] y) {
      a = Slice(x, #[-3], #[end])
      y = Squeeze(a, #[0])
    })"_onnx);
}

}  // namespace
}  // namespace onnxfold
