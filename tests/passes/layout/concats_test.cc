#include "tests/passes/layout/literals.h"

namespace onnxfold {
namespace {

TEST(DropEmptyConcatInputs, EmptyPast) {
  ExpectRewrite("drop-empty-concat-inputs", R"(
    g (float[B,0,4] past, float[B,S,4] x) => (float[B,?,4] y) {
      y = Concat<axis = -2>(past, x, x)
    })",
                R"(
    g (float[B,0,4] past, float[B,S,4] x) => (float[B,?,4] y) {
      y = Concat<axis = -2>(x, x)
    })");
}

TEST(DropEmptyConcatInputs, EmptyPastOfAnotherRank) {
  std::string model = Serialized(R"(
    g (float[0] past, float[2,3,4] x) => (float[2,3,4] y) {
      a = Concat<axis = -2>(past, x)
      y = Exp(a)
    })");
  ASSERT_TRUE(OptimizeSerialized(model).ok());
  EXPECT_EQ(Canonical(*LoadSerialized(model)), Canonical(*ParseModel(R"(
    g (float[0] past, float[2,3,4] x) => (float[2,3,4] y) {
      y = Exp(x)
    })")));
}

TEST(DropEmptyConcatInputs, KeepsInputThatIsEmptyAlongAnotherAxis) {
  ExpectUnchanged("drop-empty-concat-inputs", R"(
    g (float[0,N] a, float[0,3] b) => (float[0,?] y) {
      y = Concat<axis = 1>(a, b)
    })");
}

TEST(MergeConcats, KeepsOrderAndRepeats) {
  ExpectRewrite("merge-concats", R"(
    g (float[N,1] a, float[N,2] b) => (float[N,7] y) {
      p = Concat<axis = 1>(a, b)
      q = Concat<axis = -1>(b, p)
      y = Concat<axis = 1>(a, q, a)
    })",
                R"(
    g (float[N,1] a, float[N,2] b) => (float[N,7] y) {
      y = Concat<axis = 1>(a, b, a, b, a)
    })");
}

TEST(MergeConcats, KeepsOtherAxis) {
  ExpectUnchanged("merge-concats", R"(
    g (float[2,1] a, float[1,2] b) => (float[3,2] y) {
      p = Concat<axis = 1>(a, a)
      y = Concat<axis = 0>(p, b)
    })");
}

TEST(JoinConcatConstants, Neighbours) {
  ExpectRewrite("join-concat-constants", R"(
    g (int64[N] x) => (int64[?] y) {
      y = Concat<axis = 0>(#[1], #[2, 3], x, #[4])
    })"_onnx,
                R"(
    g (int64[N] x) => (int64[?] y) {
      y = Concat<axis = 0>(#[1, 2, 3], x, #[4])
    })"_onnx);
}

TEST(ConcatBeforeUnsqueeze, Stack) {
  ExpectRewrite("concat-before-unsqueeze", R"(
    g (float[N,3] a, float[N,3] b) => (float[N,2,3] y) {
      p = Unsqueeze(a, #[1])
      q = Unsqueeze(b, #[-2])
      y = Concat<axis = 1>(p, q)
    })"_onnx,
                R"(
    g (float[N,3] a, float[N,3] b) => (float[N,2,3] y) {
      c = Concat<axis = 1>(a, b)
      y = Reshape(c, #[0, 2, 3])
    })"_onnx);
}

TEST(ConcatBeforeUnsqueeze, StackOfColumns) {
  ExpectRewrite("concat-before-unsqueeze", R"(
    g (float[N,1] a, float[N,1] b) => (float[N,1,2] y) {
      p = Unsqueeze(a, #[2])
      q = Unsqueeze(b, #[2])
      y = Concat<axis = 2>(p, q)
    })"_onnx,
                R"(
    g (float[N,1] a, float[N,1] b) => (float[N,1,2] y) {
      c = Concat<axis = 1>(a, b)
      y = Unsqueeze(c, #[1])
    })"_onnx);
}

TEST(ConcatBeforeUnsqueeze, AlongAnOldAxis) {
  ExpectRewrite("concat-before-unsqueeze", R"(
    g (float[M] a, float[N] b) => (float[1,?] y) {
      p = Unsqueeze(a, #[0])
      q = Unsqueeze(b, #[0])
      y = Concat<axis = 1>(p, q)
    })"_onnx,
                R"(
    g (float[M] a, float[N] b) => (float[1,?] y) {
      c = Concat<axis = 0>(a, b)
      y = Unsqueeze(c, #[0])
    })"_onnx);
}

TEST(ConcatBeforeUnsqueeze, RefusesInterleaving) {
  ExpectRefusal("concat-before-unsqueeze", "no axis", R"(
    g (float[3] a, float[3] b) => (float[3,2] y) {
      p = Unsqueeze(a, #[1])
      q = Unsqueeze(b, #[1])
      y = Concat<axis = 1>(p, q)
    })"_onnx);
}

}  // namespace
}  // namespace onnxfold
