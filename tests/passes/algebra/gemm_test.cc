#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(AddIntoGemm, MakesGemm) {
  ExpectRewrite("add-into-gemm", R"(
    g (float[N,K] a, float[K,3] b, float[3] c) => (float[N,3] y) {
      p = MatMul(a, b)
      y = Sum(c, p)
    })",
                R"(
    g (float[N,K] a, float[K,3] b, float[3] c) => (float[N,3] y) {
      y = Gemm(a, b, c)
    })");
}

TEST(AddIntoGemm, RefusesWideAddend) {
  ExpectRefusal("add-into-gemm", "widen", R"(
    g (float[N,2] a, float[2,3] b, float[4,3] c) => (float[4,3] y) {
      p = MatMul(a, b)
      y = Add(p, c)
    })");
}

TEST(ScaleIntoGemm, ScalesAlphaAndBeta) {
  ExpectRewrite("scale-into-gemm", R"(
    g (float[N,2] a, float[2,3] b, float[3] c) => (float[N,3] y)
    <float two = {2}> {
      p = Gemm<beta = 3.0>(a, b, c)
      y = Mul(p, two)
    })",
                R"(
    g (float[N,2] a, float[2,3] b, float[3] c) => (float[N,3] y) {
      y = Gemm<alpha = 2.0, beta = 6.0>(a, b, c)
    })");
}

TEST(ScaleIntoGemm, RefusesDouble) {
  ExpectRefusal("scale-into-gemm", "are floats", R"(
    g (double[N,2] a, double[2,3] b, double[3] c) => (double[N,3] y)
    <double tenth = {0.1}> {
      p = Gemm(a, b, c)
      y = Mul(p, tenth)
    })");
}

TEST(TransposeIntoGemm, TogglesFlags) {
  ExpectRewrite("transpose-into-gemm", R"(
    g (float[2,2] a, float[2,2] b) => (float[2,2] y) {
      p = Transpose(a)
      q = Transpose(b)
      y = Gemm<transB = 1>(p, q)
    })",
                R"(
    g (float[2,2] a, float[2,2] b) => (float[2,2] y) {
      y = Gemm<transA = 1>(a, b)
    })");
}

TEST(TransposeIntoGemm, KeepsIdentityPermutation) {
  ExpectUnchanged("transpose-into-gemm", R"(
    g (float[2,2] a, float[2,2] b) => (float[2,2] y) {
      p = Transpose<perm = [0, 1]>(a)
      y = MatMul(p, b)
    })");
}

TEST(RemoveFlattening, MakesMatMul) {
  ExpectRewrite("remove-flattening", R"(
    g (float[2,3,2] x) => (float[2,3,2] y)
    <float[2,2] w = {1, 2, 3, 4}, int64[2] rows = {6, 2}, int64[3] back = {2, 3, 2},
     float[2] b = {1, 2}> {
      r = Reshape(x, rows)
      p = Gemm<transB = 1>(r, w, b)
      y = Reshape(p, back)
    })",
                R"(
    g (float[2,3,2] x) => (float[2,3,2] y)
    <float[2,2] w = {1, 3, 2, 4}, float[2] b = {1, 2}> {
      p = MatMul(x, w)
      y = Add(p, b)
    })");
}

TEST(RemoveFlattening, RefusesAlpha) {
  ExpectRefusal("remove-flattening", "does more", R"(
    g (float[2,3,2] x) => (float[2,3,2] y)
    <float[2,2] w = {1, 2, 3, 4}, int64[2] rows = {6, 2}, int64[3] back = {2, 3, 2},
     float[2] b = {1, 2}> {
      r = Reshape(x, rows)
      p = Gemm<alpha = 2.0>(r, w, b)
      y = Reshape(p, back)
    })");
}

TEST(FlattenIntoGemm, UsesReshapesThatAreThere) {
  ExpectRewrite("flatten-into-gemm", R"(
    g (float[12] x) => (float[6,2] y)
    <float[2,2] w = {1, 2, 3, 4}, int64[2] rows = {6, 2}, int64[3] back = {2, 3, 2},
     float[2] b = {1, 2}> {
      r = Reshape(x, back)
      p = MatMul(r, w)
      a = Add(p, b)
      y = Reshape(a, rows)
    })",
                R"(
    g (float[12] x) => (float[6,2] y)
    <float[2,2] w = {1, 2, 3, 4}, int64[2] rows = {-1, 2}, float[2] b = {1, 2}> {
      r = Reshape(x, rows)
      y = Gemm(r, w, b)
    })");
}

TEST(FlattenIntoGemm, AddsNoReshapes) {
  ExpectUnchanged("flatten-into-gemm", R"(
    g (float[2,3,2] x) => (float[2,3,2] y)
    <float[2,2] w = {1, 2, 3, 4}, float[2] b = {1, 2}> {
      p = MatMul(x, w)
      y = Add(p, b)
    })");
}

}  // namespace
}  // namespace onnxfold
