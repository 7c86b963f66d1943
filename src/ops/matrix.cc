// Matrix products.
#include "ops/families.h"
#include "ops/linking.h"

namespace onnxfold {
namespace {

// A vector operand has no rows, or no columns, in the result.
Axes ProductAxes(Signature& s, int a, int b, bool links_columns = true) {
  Axes axes = s.BroadcastInputs({{a, b}}, 2);
  if (s.in(a).rank() > 1) axes.push_back(s.Pass({a, -2}));
  if (s.in(b).rank() > 1) axes.push_back(links_columns ? s.Pass({b, -1}) : s.in(b).dim(-1));
  return axes;
}

void DescribeMatMul(Signature& s) {
  s.Combine({{0, -1}, {1, s.in(1).rank() > 1 ? -2 : -1}}, Neutral::kZero);
  s.SetOutput(0, s.type(0), ProductAxes(s, 0, 1));
}

Axes UnlinkedProductAxes(const Signature& s, int a, int b) {
  Signature scratch(s.node, s.dims());
  return Unlinked(ShapeOf(ProductAxes(scratch, a, b)));
}

// Input 0 times input `b`. The others are scales, zero points and biases, of which those in
// `of_rows` may have an element for each row, and the rest one for each column.
Axes QuantizedProductAxes(Signature& s, int b, InputSet of_rows) {
  bool are_columns_alike = true;
  for (int i = 1; i < s.node.input_count(); ++i) {
    if (i == b || !s.has(i)) continue;
    const Value& parameter = s.in(i);
    if (!parameter.has_rank() || parameter.rank() > 1 ||
        (Contains(of_rows, i) && parameter.size() != 1)) {
      return UnlinkedProductAxes(s, 0, b);
    }
    are_columns_alike &= parameter.size() == 1;
  }
  return ProductAxes(s, 0, b, /*links_columns=*/are_columns_alike);
}

void DescribeMatMulInteger(Signature& s) {
  s.SetOutput(0, DType::kInt32, QuantizedProductAxes(s, 1, Inputs({2})));
}

void DescribeQLinearMatMul(Signature& s) {
  s.SetOutput(0, s.type(7), QuantizedProductAxes(s, 3, Inputs({1, 2, 6, 7})));
}

void DescribeMatMulIntegerToFloat(Signature& s) {
  s.SetOutput(0, s.type(2), QuantizedProductAxes(s, 1, Inputs({2, 4})));
}

// Each result depends on the range of all of input 0.
void DescribeDynamicQuantizeMatMul(Signature& s) {
  s.SetOutput(0, s.type(0), UnlinkedProductAxes(s, 0, 1));
}

void DescribeMatMulNBits(Signature& s) {
  Axes axes = PassLeading(s, s.in(0).Axis(-1));
  axes.back() = ExtentAttribute(s.node, "N");
  s.SetOutput(0, s.type(0), axes);
}

void DescribeFusedMatMul(Signature& s) {
  Require(!s.node.Flag("transBatchA") && !s.node.Flag("transBatchB"));
  const int rows = s.node.Flag("transA") ? -1 : -2;
  const int columns = s.node.Flag("transB") ? -2 : -1;
  s.Combine({{0, -3 - rows}, {1, -3 - columns}}, Neutral::kZero);
  Axes axes = s.BroadcastInputs({{0, 1}}, 2);
  axes.insert(axes.end(), {s.Pass({0, rows}), s.Pass({1, columns})});
  s.SetOutput(0, s.type(0), axes);
}

// Without a zero point for the result, the result is not quantized.
void DescribeQGemm(Signature& s) {
  Require(s.in(0).rank() == 2 && s.in(3).rank() == 2);
  s.SetOutput(0, s.has(8) ? s.type(8) : DType::kFloat,
              Axes{PassBeside(s, {{0, s.node.Flag("transA") ? 1 : 0}}, {{6, -2}}),
                   s.in(3).dim(s.node.Flag("transB") ? 0 : 1)});
}

void DescribeGemm(Signature& s) {
  Require(s.in(0).rank() == 2 && s.in(1).rank() == 2);
  const int rows = s.node.Flag("transA") ? 1 : 0;
  const int columns = s.node.Flag("transB") ? 0 : 1;
  s.Combine({{0, 1 - rows}, {1, 1 - columns}}, Neutral::kZero);
  // The addend broadcasts to the product, and never the other way.
  s.SetOutput(
      0, s.type(0),
      Axes{PassBeside(s, {{0, rows}}, {{2, -2}}), PassBeside(s, {{1, columns}}, {{2, -1}})});
}

}  // namespace

std::vector<OpInfo> MatrixOps() {
  return {
      {"MatMul", DescribeMatMul},
      {"Gemm", DescribeGemm},
      {"MatMulInteger", DescribeMatMulInteger},
      {"QLinearMatMul", DescribeQLinearMatMul},
      Microsoft("MatMulIntegerToFloat", DescribeMatMulIntegerToFloat),
      Microsoft("DynamicQuantizeMatMul", DescribeDynamicQuantizeMatMul),
      Microsoft("MatMulNBits", DescribeMatMulNBits),
      Microsoft("FusedMatMul", DescribeFusedMatMul),
      Microsoft("QGemm", DescribeQGemm),
  };
}

}  // namespace onnxfold
