#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(MergeTransposes, Composes) {
  ExpectRewrite("merge-transposes", R"(
    g (float[A,B,C] x) => (float[B,C,A] y) {
      a = Transpose<perm = [1, 0, 2]>(x)
      y = Transpose<perm = [0, 2, 1]>(a)
    })",
                R"(
    g (float[A,B,C] x) => (float[B,C,A] y) {
      y = Transpose<perm = [1, 2, 0]>(x)
    })");
}

TEST(MergeTransposes, Cancels) {
  ExpectRewrite("merge-transposes", R"(
    g (float[A,B] x) => (float[B,A] a, float[A,B] y) {
      a = Transpose(x)
      b = Transpose(a)
      y = Exp(b)
    })",
                R"(
    g (float[A,B] x) => (float[B,A] a, float[A,B] y) {
      a = Transpose(x)
      y = Exp(x)
    })");
}

TEST(MergeTransposes, RefusesSharedTranspose) {
  ExpectRefusal("merge-transposes", "needed anyway", R"(
    g (float[A,B,C] x) => (float[B,A,C] a, float[B,C,A] y) {
      a = Transpose<perm = [1, 0, 2]>(x)
      y = Transpose<perm = [0, 2, 1]>(a)
    })");
}

TEST(TransposeToReshape, UnitAxes) {
  ExpectRewrite("transpose-to-reshape", R"(
    g (float[N,1,3] x) => (float[N,3,1] y) {
      y = Transpose<perm = [0, 2, 1]>(x)
    })",
                R"(
    g (float[N,1,3] x) => (float[N,3,1] y) {
      y = Reshape(x, #[0, 3, 1])
    })"_onnx);
}

TEST(TransposeToReshape, RefusesTwoMovedDynamicDims) {
  ExpectRefusal("transpose-to-reshape", "computed target", R"(
    g (float[1,M,N] x) => (float[M,N,1] y) {
      y = Transpose<perm = [1, 2, 0]>(x)
    })");
}

}  // namespace
}  // namespace onnxfold
