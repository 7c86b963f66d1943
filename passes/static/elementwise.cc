// Operators that compute each element by itself, but may fail on the padding or overflow in it.
#include "ops/value_range.h"
#include "passes/static/padding.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"
#include "rewrite/rounding.h"

namespace onnxfold {
namespace {

// In low precision padding has to stay finite. Without any valid row there is none to copy, so the
// operand is then replaced by a number on which the operator is defined.
void KeepFinite(Site& site, int input, double safe) {
  Builder& b = site.b;
  Padded& x = site.inputs[input];
  if (!RunsInLowPrecision(b.model()) || x.value->is_constant()) return;
  const Dim size = site.node.output()->size();
  if (size.is_constant() || size.range().lo > 0) return;
  const Value* has_results = b.Add(Op::kGreater, {site.scope.Count(size), b.Int(0)});
  x.value = b.Where(has_results, x.value, b.Scalar(x.value->type(), safe));
}

}  // namespace

// Bounds on floats say nothing about NaN, but are trusted for the integers that a Cast gives.
void LowerCast(Site& site) {
  Padded& x = site.inputs[0];
  if (IsFloat(x.value->type()) && IsInteger(site.node.output()->type())) {
    const Bounds range = ValueRange(*x.value);
    if (range.lo > -Bounds::kInfinity || range.hi < Bounds::kInfinity) {
      x = Guarded(site.b, x, Zero(site.b, x.value->type()));
    }
  }
  LowerBySignature(site);
}

// Padding makes elements where the original had none, so even an unpadded divisor may be new.
void LowerDivision(Site& site) {
  Builder& b = site.b;
  site.Align();
  Padded& divisor = site.inputs[1];
  const DType type = divisor.value->type();
  if (IsFloat(type)) {
    KeepFinite(site, 1, 1);
  } else if (const Bounds range = ValueRange(*divisor.value); range.lo <= 0) {
    const Value* one = b.Scalar(type, 1);
    divisor.value = b.Where(b.Add(Op::kEqual, {divisor.value, Zero(b, type)}), one, divisor.value);
    if (range.lo < 0) {  // The lowest integer divided by -1 traps too.
      site.inputs[0] = Fill(b, site.inputs[0], Zero(b, type));
      divisor = Fill(b, divisor, one);
    }
  }
  site.BindClone();
}

void LowerPartialFunction(Site& site) {
  KeepFinite(site, 0, site.node.op == Op::kAtanh ? 0 : 1);
  LowerBySignature(site);
}

}  // namespace onnxfold
