#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(RemoveIdentity, RemovesInnerAndFinalOnes) {
  ExpectRewrite("remove-identity", R"(
    g (float[N] x) => (float[N] y) { a = Identity(x)  b = Relu(a)  y = Identity(b) })",
                "g (float[N] x) => (float[N] y) { y = Relu(x) }");
}

TEST(RemoveIdentity, KeepsOneBetweenAnInputAndAnOutput) {
  ExpectRefusal("remove-identity", "a node of its own",
                "g (float[N] x) => (float[N] y) { y = Identity(x) }");
}

}  // namespace
}  // namespace onnxfold
