#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(FoldIntoPreviousLayer, FoldsBatchNormIntoConv) {
  ExpectRewrite("fold-into-previous-layer", R"(
    g (float[N,2,3] x) => (float[N,2,3] y)
    <float[2,2,1] w = {1, 2, 3, 4}, float[2] g = {4, 9}, float[2] b = {1, 2},
     float[2] m = {1, 0}, float[2] v = {3, 8}> {
      c = Conv(x, w)
      y = BatchNormalization<epsilon = 1.0>(c, g, b, m, v)
    })",
                R"(
    g (float[N,2,3] x) => (float[N,2,3] y)
    <float[2,2,1] w = {2, 4, 9, 12}, float[2] b = {-1, 2}> {
      y = Conv(x, w, b)
    })");
}

TEST(FoldIntoPreviousLayer, FoldsIntoGroupedConvTranspose) {
  ExpectRewrite("fold-into-previous-layer", R"(
    g (float[1,4,3] x) => (float[1,4,3] y)
    <float[4,2,1] w = {1, 1, 1, 1, 1, 1, 1, 1}, float[4,1] s = {1, 2, 3, 4}> {
      c = ConvTranspose<group = 2>(x, w)
      y = Mul(c, s)
    })",
                R"(
    g (float[1,4,3] x) => (float[1,4,3] y)
    <float[4,2,1] w = {1, 2, 1, 2, 3, 4, 3, 4}> {
      y = ConvTranspose<group = 2>(x, w)
    })");
}

TEST(FoldIntoPreviousLayer, FoldsIntoGemmWithBeta) {
  ExpectRewrite("fold-into-previous-layer", R"(
    g (float[N,2] x) => (float[N,2] y)
    <float[2,2] w = {1, 2, 3, 4}, float one = {1}, float[2] s = {5, 6}> {
      c = Gemm<beta = 2.0, transB = 1>(x, w, one)
      y = Sub(s, c)
    })",
                R"(
    g (float[N,2] x) => (float[N,2] y)
    <float[2,2] w = {-1, -2, -3, -4}, float[2] b = {3, 4}> {
      y = Gemm<transB = 1>(x, w, b)
    })");
}

TEST(FoldIntoPreviousLayer, FoldsIntoMatMulAndItsBias) {
  ExpectRewrite("fold-into-previous-layer", R"(
    g (float[N,3,2] x) => (float[N,3,2] y)
    <float[2,2] w = {1, 2, 3, 4}, float[2] b = {1, 1}, float[2] s = {2, 3}> {
      c = MatMul(x, w)
      a = Add(b, c)
      y = Mul(a, s)
    })",
                R"(
    g (float[N,3,2] x) => (float[N,3,2] y)
    <float[2,2] w = {2, 6, 6, 12}, float[2] b = {2, 3}> {
      c = MatMul(x, w)
      y = Add(c, b)
    })");
}

TEST(FoldIntoPreviousLayer, FoldsIntoBatchNorm) {
  ExpectRewrite("fold-into-previous-layer", R"(
    g (float[N,2,3] x) => (float[N,2,3] y)
    <float[2] g = {4, 9}, float[2] b = {1, 2}, float[2] m = {1, 0}, float[2] v = {3, 8},
     float two = {2}> {
      c = BatchNormalization(x, g, b, m, v)
      y = Mul(c, two)
    })",
                R"(
    g (float[N,2,3] x) => (float[N,2,3] y)
    <float[2] g = {8, 18}, float[2] b = {2, 4}, float[2] m = {1, 0}, float[2] v = {3, 8}> {
      y = BatchNormalization(x, g, b, m, v)
    })");
}

TEST(FoldIntoPreviousLayer, KeepsConstantAlongOtherAxis) {
  ExpectUnchanged("fold-into-previous-layer", R"(
    g (float[N,2,2] x) => (float[N,2,2] y)
    <float[2,2,1] w = {1, 2, 3, 4}, float[2] s = {1, 2}> {
      c = Conv(x, w)
      y = Add(c, s)
    })");
}

TEST(FoldIntoPreviousLayer, RefusesSharedResult) {
  ExpectRefusal("fold-into-previous-layer", "other uses", R"(
    g (float[N,2,3] x) => (float[N,2,3] y, float[N,2,3] c)
    <float[2,2,1] w = {1, 2, 3, 4}, float[2] g = {4, 9}, float[2] b = {1, 2},
     float[2] m = {1, 0}, float[2] v = {3, 8}> {
      c = Conv(x, w)
      y = BatchNormalization<epsilon = 1.0>(c, g, b, m, v)
    })");
}

TEST(FoldIntoPreviousLayer, RefusesFloat16Overflow) {
  ExpectRefusal("fold-into-previous-layer", "range", R"(
    g (float16[N,1,3] x) => (float16[N,1,3] y)
    <float16[1,1,1] w = {23552}, float16 s = {24576}> {
      c = Conv(x, w)
      y = Mul(c, s)
    })");
}

TEST(FoldIntoNextLayer, FoldsIntoGroupedConv) {
  ExpectRewrite("fold-into-next-layer", R"(
    g (float[N,4,3] x) => (float[N,2,3] y)
    <float[2,2,1] w = {1, 1, 1, 1}, float[4,1] s = {1, 2, 3, 4}> {
      p = Mul(x, s)
      y = Conv<group = 2>(p, w)
    })",
                R"(
    g (float[N,4,3] x) => (float[N,2,3] y)
    <float[2,2,1] w = {1, 2, 3, 4}> {
      y = Conv<group = 2>(x, w)
    })");
}

TEST(FoldIntoNextLayer, FoldsIntoMatMul) {
  ExpectRewrite("fold-into-next-layer", R"(
    g (float[N,2] x) => (float[N,2] y)
    <float[2,2] w = {1, 2, 3, 4}, float[2] s = {2, 3}> {
      p = Mul(x, s)
      y = MatMul(p, w)
    })",
                R"(
    g (float[N,2] x) => (float[N,2] y)
    <float[2,2] w = {2, 4, 9, 12}> {
      y = MatMul(x, w)
    })");
}

TEST(FoldIntoNextLayer, FoldsAddIntoBatchNorm) {
  ExpectRewrite("fold-into-next-layer", R"(
    g (float[N,2,3] x) => (float[N,2,3] y)
    <float[2] g = {4, 9}, float[2] b = {1, 2}, float[2] m = {1, 0}, float[2] v = {3, 8},
     float two = {2}> {
      c = Add(x, two)
      y = BatchNormalization<epsilon = 1.0>(c, g, b, m, v)
    })",
                R"(
    g (float[N,2,3] x) => (float[N,2,3] y)
    <float[2] g = {4, 9}, float[2] b = {1, 2}, float[2] m = {-1, -2}, float[2] v = {3, 8}> {
      y = BatchNormalization<epsilon = 1.0>(x, g, b, m, v)
    })");
}

TEST(FoldIntoNextLayer, LeavesGeluWhole) {
  ExpectRefusal("fold-into-next-layer", "runtimes fuse", R"(
    g (float[N,2] x) => (float[N,2] y)
    <float[2,2] w = {1, 2, 3, 4}, float one = {1}, float half = {0.5}> {
      e = Erf(x)
      a = Add(e, one)
      p = Mul(x, a)
      h = Mul(p, half)
      y = MatMul(h, w)
    })");
}

TEST(RemoveZeroBias, RemovesFromConv) {
  ExpectRewrite("remove-zero-bias", R"(
    g (float[N,2,3] x) => (float[N,2,3] y)
    <float[2,2,1] w = {1, 2, 3, 4}, float[2] b = {0, 0}> {
      y = Conv(x, w, b)
    })",
                R"(
    g (float[N,2,3] x) => (float[N,2,3] y)
    <float[2,2,1] w = {1, 2, 3, 4}> {
      y = Conv(x, w)
    })");
}

TEST(RemoveZeroBias, RefusesOldGemm) {
  ExpectRefusal("remove-zero-bias", "--opset 11", R"(
    g (float[N,2] x) => (float[N,2] y)
    <float[2,2] w = {1, 2, 3, 4}, float[2] b = {0, 0}> {
      y = Gemm(x, w, b)
    })",
                {.opset = 9});
}

}  // namespace
}  // namespace onnxfold
