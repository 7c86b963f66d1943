#include "absl/strings/str_cat.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

constexpr std::string_view kRule = "remove-requantization";

std::string Quantized(std::string_view nodes) {
  return absl::StrCat(R"(
    g (float[N,2] x) => (float[?,?] y)
      <float s = {0.03}, float other = {0.05}, int8 z = {-3}, float[2] each = {0.03, 0.05}> {)",
                      nodes, "}");
}

TEST(RemoveRequantization, DropsTheInnerPair) {
  ExpectRewrite(kRule, Quantized(R"(
      a = QuantizeLinear(x, s, z)  b = DequantizeLinear(a, s, z)
      c = QuantizeLinear(b, s, z)  y = DequantizeLinear(c, s, z))"),
                Quantized("a = QuantizeLinear(x, s, z)  y = DequantizeLinear(a, s, z)"));
}

TEST(RemoveRequantization, MovesCodes) {
  ExpectRewrite(kRule, Quantized(R"(
      a = QuantizeLinear(x, s, z)  b = DequantizeLinear(a, s, z)  t = Transpose(b)
      c = QuantizeLinear(t, s, z)  y = DequantizeLinear(c, s, z))"),
                Quantized(R"(
      a = QuantizeLinear(x, s, z)  t = Transpose(a)  y = DequantizeLinear(t, s, z))"));
}

TEST(RemoveRequantization, NeedsTheSameParameters) {
  ExpectRefusal(kRule, "may change", Quantized(R"(
      a = QuantizeLinear(x, s, z)  b = DequantizeLinear(a, s, z)
      c = QuantizeLinear(b, other, z)  y = DequantizeLinear(c, other, z))"));
  ExpectRefusal(kRule, "axis that moves", Quantized(R"(
      a = QuantizeLinear(x, each)  b = DequantizeLinear(a, each)  t = Transpose(b)
      c = QuantizeLinear(t, each)  y = DequantizeLinear(c, each))"));
}

TEST(RemoveRequantization, LeavesAComputingUnitWhole) {
  ExpectUnchanged("*", Quantized(R"(
      a = QuantizeLinear(x, s, z)  b = DequantizeLinear(a, s, z)  t = Sigmoid(b)
      c = QuantizeLinear(t, s, z)  y = DequantizeLinear(c, s, z))"));
}

}  // namespace
}  // namespace onnxfold
