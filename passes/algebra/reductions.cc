#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "ops/operands.h"
#include "passes/algebra/algebra.h"

namespace onnxfold {
namespace {

bool KeepsDims(const Node& reduce) { return reduce.Flag("keepdims", true); }

Outcome RemoveUnitReduce(const Node& reduce, Patch& patch) {
  const Value* x = reduce.input(0);
  if (!x->has_rank()) return NoMatch();
  const std::vector<int> axes = ReducedAxes(reduce);
  if (!std::ranges::all_of(axes, [&](int axis) { return x->dim(axis) == 1; })) return NoMatch();
  return patch.Replace(reduce, KeepsDims(reduce) ? x : patch.Squeeze(x, axes));
}

Outcome MergeReduces(const Node& outer, Patch& patch) {
  const Node* inner = outer.input(0)->ProducedBy(outer.op);
  if (inner == nullptr || !outer.input(0)->has_one_use() || KeepsDims(*inner) != KeepsDims(outer)) {
    return NoMatch();
  }
  const Value* x = inner->input(0);
  if (outer.op == Op::kReduceMean && !IsFloat(x->type())) {
    return patch.Refuse("a mean of integers rounds at each step");
  }
  std::vector<int> axes = ReducedAxes(*inner);
  std::vector<int> survivors;  // For each axis between the two, that of x.
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (KeepsDims(outer) || !std::ranges::binary_search(axes, axis)) survivors.push_back(axis);
  }
  for (const int axis : ReducedAxes(outer)) axes.push_back(survivors[axis]);
  std::ranges::sort(axes);
  axes.erase(std::ranges::unique(axes).begin(), axes.end());
  if (axes.empty()) return NoMatch();
  return patch.Replace(outer, patch.Reduce(outer.op, x, axes, KeepsDims(outer)));
}

Outcome SkipMonotone(const Node& node, Patch& patch) {
  const Node* inner = node.input(0)->producer;
  if (inner == nullptr || inner->inputs.empty() || !IsFloat(node.input(0)->type()))
    return NoMatch();
  const Value* x = inner->input(0);
  switch (inner->op) {
    case Op::kNeg: {
      const Op opposite = node.op == Op::kArgMax ? Op::kArgMin : Op::kArgMax;
      return patch.Replace(node, patch.Add(opposite, {x}, node.attributes));
    }
    case Op::kCast:
      if (x->type() != DType::kFloat || node.input(0)->type() != DType::kDouble) return NoMatch();
      return patch.Replace(node, patch.Clone(node, {x}));
    case Op::kExp:
    case Op::kLog:
    case Op::kLogSoftmax:
    case Op::kSigmoid:
    case Op::kSoftmax:
    case Op::kSqrt:
    case Op::kTanh:
      return patch.Refuse("%s can round distinct values to a tie", inner->type);
    default:
      return NoMatch();
  }
}

}  // namespace

Rules ReductionRules() {
  const std::vector<Op> plain = {Op::kReduceMax, Op::kReduceMean, Op::kReduceMin, Op::kReduceProd,
                                 Op::kReduceSum};
  return {
      {"remove-unit-reduce", "A reduction over axes of extent 1 goes, or becomes a Squeeze", plain,
       RemoveUnitReduce},
      {"merge-reduces", "Two reductions of one kind become one", plain, MergeReduces},
      {"skip-monotone",
       "An ArgMax or ArgMin skips a Neg or a widening Cast, which cannot make a tie",
       {Op::kArgMax, Op::kArgMin},
       SkipMonotone},
  };
}

}  // namespace onnxfold
