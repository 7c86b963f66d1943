// Matrix products.
#include "ops/families.h"

namespace onnxfold {
namespace {

// A vector operand has no rows, or no columns, in the result.
void DescribeMatMul(Signature& s) {
  const bool has_rows = s.in(0).rank() > 1;
  const bool has_columns = s.in(1).rank() > 1;
  s.Combine({{0, -1}, {1, has_columns ? -2 : -1}}, Neutral::kZero);
  Axes axes = s.BroadcastInputs({{0, 1}}, 2);
  if (has_rows) axes.push_back(s.Pass({0, -2}));
  if (has_columns) axes.push_back(s.Pass({1, -1}));
  s.SetOutput(0, s.type(0), axes);
}

void DescribeGemm(Signature& s) {
  Require(s.in(0).rank() == 2 && s.in(1).rank() == 2);
  const int rows = s.node.Flag("transA") ? 1 : 0;
  const int columns = s.node.Flag("transB") ? 0 : 1;
  s.Combine({{0, 1 - rows}, {1, 1 - columns}}, Neutral::kZero);
  // The addend broadcasts to the product, and never the other way.
  const auto with_addend = [&](Port port, int from_end) {
    if (!s.has(2) || s.in(2).rank() < from_end ||
        s.in(2).dim(-from_end) != s.in(port.input).dim(port.axis)) {
      return s.Pass(port);
    }
    return s.PassAll({port, {2, -from_end}});
  };
  s.SetOutput(0, s.type(0), Axes{with_addend({0, rows}, 2), with_addend({1, columns}, 1)});
}

}  // namespace

std::vector<OpInfo> MatrixOps() { return {{"MatMul", DescribeMatMul}, {"Gemm", DescribeGemm}}; }

}  // namespace onnxfold
