// Products whose sums need more than zeros in one link.
#include <algorithm>

#include "ops/einsum.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {

// Axes with one label share a layout even within one operand, which lines up a diagonal.
void LowerEinsum(Site& site) {
  const Equation equation = EquationOf(site.node);
  const auto unify = [&](const Ports& ports) {
    return site.Unify(ports, ExtentOfLabel(site.node, ports), /*broadcasts=*/true);
  };
  Padded result;
  for (const Ports& ports : equation.kept) result.axes.push_back(unify(ports));
  for (const Ports& ports : equation.summed) unify(ports);
  for (const Ports& ports : equation.summed) {
    for (const auto [input, axis] : ports) {
      Padded& x = site.inputs[input];
      x = Fill(site.b, x, {{axis}}, Zero(site.b, x.value->type()));
    }
  }
  site.Bind(result.With(site.b.Clone(site.node, site.InputValues()).output()));
}

// A code at its zero point stands for 0. Integers have no NaN, so one such factor is enough.
void LowerQuantizedProduct(Site& site) {
  Builder& b = site.b;
  const int right = site.node.op == Op::kQLinearMatMul ? 3 : 1;
  const int zero_point = site.node.op == Op::kMatMulInteger ? 3 : 5;
  const Port row{0, site.inputs[0].rank() - 1};
  const Port column{right, std::max(site.inputs[right].rank() - 2, 0)};
  for (int input = 0; input < std::ssize(site.inputs); ++input) {
    for (int axis = 0; axis < site.inputs[input].rank(); ++axis) {
      const bool is_inner = Port{input, axis} == row || Port{input, axis} == column;
      if (!is_inner && site.ObservesPadding(input, axis)) {
        throw Obstacle("is padded along an axis on which its scales or zero points vary");
      }
    }
  }
  site.Align();
  const Dim inner = site.node.input(right)->dim(column.axis);
  site.Unify({row, column}, inner.is_constant() ? inner : site.node.input(0)->dim(row.axis));
  Padded& x = site.inputs[right];
  const Value* zero = site.node.input(zero_point) != nullptr ? site.inputs[zero_point].value
                                                             : Zero(b, x.value->type());
  x = Fill(b, x, {{column.axis}}, zero);
  site.BindClone();
}

}  // namespace onnxfold
