#include "absl/strings/str_cat.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(RemoveDropout, RemovesItInInference) {
  ExpectRewrite("remove-dropout", R"(
    g (float[2] x) => (float[2] y, bool[2] mask) { d, mask = Dropout(x)  y = Neg(d) })",
                "g (float[2] x) => (float[2] y, bool[2] m) <bool[2] m = {1, 1}> { y = Neg(x) }");
  ExpectRefusal("remove-dropout", "training", R"(
    g (float[2] x, bool training) => (float[2] y) { y = Dropout(x, , training) })");
}

TEST(CastLikeToCast, NamesTheType) {
  ExpectRewrite("castlike-to-cast",
                "g (float[N] x, int32 like) => (int32[N] y) { y = CastLike(x, like) }",
                "g (float[N] x, int32 like) => (int32[N] y) { y = Cast<to = 6>(x) }");
  ExpectRefusal("castlike-to-cast", "not known", R"(
    <ir_version: 10, opset_import: ["" : 18, "custom" : 1]>
    g (float[N] x) => (int32[N] y) { like = custom.Op(x)  y = CastLike(x, like) })");
}

TEST(DropUnusedOutputs, DropsFromTheEnd) {
  ExpectRewrite("drop-unused-outputs",
                "g (float[N] x) => (int64[?] first) { v, first, inverse, counts = Unique(x) }",
                "g (float[N] x) => (int64[?] first) { v, first = Unique(x) }",
                {.trials = {.tries_empty_dims = false}});
}

std::string Recurrent(std::string_view nodes) {
  return absl::StrCat(R"(
    g (float[S,B,1] x, float[1,4,1] w, float[1,B,1] h) => (float[S,1,B,1] y)
      <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}> {
      s = Shape<end = 1>(x)  b = Shape<start = 1, end = 2>(x)  dims = Concat<axis = 0>(two, b, one)
    )",
                      nodes, "}");
}

TEST(DropRecurrentDefaults, DropsZeroStatesAndFullLengths) {
  ExpectRewrite("drop-recurrent-defaults", Recurrent(R"(
      zeros = ConstantOfShape(dims)  c = Slice(zeros, zero, one)
      narrow = Cast<to = 6>(s)  lengths = Expand(narrow, b)
      y = LSTM<hidden_size = 1>(x, w, w, , lengths, h, c))"),
                Recurrent("y = LSTM<hidden_size = 1>(x, w, w, , , h)"),
                {.trials = {.tries_empty_dims = false}});
}

TEST(DropRecurrentDefaults, KeepsOtherStatesAndLengths) {
  ExpectUnchanged("drop-recurrent-defaults", Recurrent(R"(
      ones = ConstantOfShape<value = float[1] {1}>(dims)  c = Slice(ones, zero, one)
      narrow = Cast<to = 6>(b)  lengths = Expand(narrow, b)
      y = LSTM<hidden_size = 1>(x, w, w, , lengths, h, c))"));
}

}  // namespace
}  // namespace onnxfold
