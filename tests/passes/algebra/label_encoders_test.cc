#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

TEST(MergeLabelEncoders, ComposesTablesAndDefaults) {
  ExpectRewrite("merge-label-encoders", R"(
    <ir_version: 8, opset_import: ["" : 18, "ai.onnx.ml" : 2]>
    g (int64[N] x) => (int64[N] y) {
      a = ai.onnx.ml.LabelEncoder<keys_int64s = [0, 2], values_strings = ["p", "q"]>(x)
      y = ai.onnx.ml.LabelEncoder<keys_strings = ["p", "_Unused"], values_int64s = [5, 6]>(a)
    })",
                R"(
    <ir_version: 8, opset_import: ["" : 18, "ai.onnx.ml" : 2]>
    g (int64[N] x) => (int64[N] y) {
      y = ai.onnx.ml.LabelEncoder<keys_int64s = [0, 2], values_int64s = [5, -1],
      default_int64 = 6>(x)
    })");
}

TEST(MergeLabelEncoders, RefusesRepeatedKey) {
  ExpectRefusal("merge-label-encoders", "repeated", R"(
    <ir_version: 8, opset_import: ["" : 18, "ai.onnx.ml" : 2]>
    g (int64[N] x) => (int64[N] y) {
      a = ai.onnx.ml.LabelEncoder<keys_int64s = [0, 2], values_strings = ["p", "q"]>(x)
      y = ai.onnx.ml.LabelEncoder<keys_strings = ["p", "p"], values_int64s = [5, 6]>(a)
    })");
}

}  // namespace
}  // namespace onnxfold
