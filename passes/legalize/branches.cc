// An If becomes both its branches, and a Where for each output. The branch that is not taken then
// runs too, so whatever could make it fail is replaced there by a harmless value.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/ops/op_info.h"
#include "ops/value_range.h"
#include "passes/legalize/legalize.h"
#include "target/objections.h"

namespace onnxfold {
namespace {

bool HasFixedShape(const Value* x) { return x == nullptr || x->static_shape(); }

// With every shape fixed, only the contents of guarded inputs can make a known operator fail.
bool MayAlwaysRun(const Node& node, DimPool& dims) {
  const OpInfo* info = InfoOf(node);
  if (info == nullptr || MayBeRandom(node) || !SignatureOf(node, dims)) return false;
  if (!std::ranges::all_of(node.inputs, HasFixedShape) ||
      !std::ranges::all_of(node.outputs, HasFixedShape)) {
    return false;
  }
  const bool takes_axis = node.op == Op::kCumSum || node.op == Op::kCumProd;
  if (takes_axis && !node.input(1)->ints()) return false;
  for (int i = 0; i < node.input_count(); ++i) {
    const Value* input = node.input(i);
    if (input == nullptr) continue;
    if (input->type() == DType::kString || (i > 0 && input->size() == 0)) return false;
    if (Contains(info->shape_operands, i) && input->tensor() == nullptr) return false;
  }
  if (IsReshaping(node.op)) return node.input(0)->size() == node.output()->size();
  return node.input(0) == nullptr || node.input(0)->size() != 0;
}

// Spares the Where for the usual cases: a constant divisor, and indices that are in range.
bool IsSafeAsItIs(const Node& node, const Value& operand) {
  const Bounds range = ValueRange(operand);
  if (node.op == Op::kDiv || node.op == Op::kMod) return range.lo > 0;
  if (node.op != Op::kGather && node.op != Op::kGatherElements) return false;
  const auto extent = static_cast<double>(node.input(0)->dim(node.Int("axis", 0)).constant());
  return range.lo >= -extent && range.hi < extent;
}

Values Speculate(const Graph& branch, const Value* is_taken, Patch& patch) {
  absl::flat_hash_map<const Value*, const Value*> copies;
  const auto copies_of = [&](Values values) {
    for (const Value*& value : values) {
      if (const auto found = copies.find(value); found != copies.end()) value = found->second;
    }
    return values;
  };
  for (const Node* node : SortedNodes(branch)) {
    Values inputs = copies_of(node->inputs);
    const std::optional<Signature> signature = SignatureOf(*node, patch.dims());
    if (!signature) throw Undecidable();
    for (const auto [position, safe] : signature->guards()) {
      const Value*& x = inputs[position];
      if (!IsSafeAsItIs(*node, *x)) x = patch.Where(is_taken, x, patch.Scalar(x->type(), safe));
    }
    const Node& copy = patch.Clone(*node, inputs);
    for (int i = 0; i < node->output_count(); ++i) {
      if (node->output(i) != nullptr) copies[node->output(i)] = copy.output(i);
    }
  }
  return copies_of(branch.results());
}

Outcome Select(const Node& node, Patch& patch) {
  const Target* target = patch.model().target;
  if (!Objects(target, node, Objection::Kind::kOperator) || !target->Has("Where")) return NoMatch();
  const Graph& then_branch = node.Body("then_branch");
  const Graph& else_branch = node.Body("else_branch");
  for (const Graph* branch : {&then_branch, &else_branch}) {
    Require(branch->outputs.size() == node.outputs.size() && branch->opaque_initializers.empty());
    for (const Node* inner : SortedNodes(*branch)) {
      if (MayAlwaysRun(*inner, patch.dims())) continue;
      return patch.Refuse("%s may fail if its branch is not taken", inner->Describe());
    }
  }
  const Value* condition = patch.Reshape(node.input(0), {});
  const Values if_true = Speculate(then_branch, condition, patch);
  const Values if_false = Speculate(else_branch, patch.Add(Op::kNot, {condition}), patch);
  for (int i = 0; i < node.output_count(); ++i) {
    if (!if_true[i]->static_shape() || if_true[i]->shape() != if_false[i]->shape()) {
      return patch.Refuse("the branches give different shapes");
    }
    patch.Replace(node.output(i), patch.Where(condition, if_true[i], if_false[i]));
  }
  return Outcome::kProposed;
}

}  // namespace

Rule IfToWhere() {
  return {"if-to-where",
          "For a target that lacks or avoids If, both branches run and a Where chooses",
          {Op::kIf},
          Select};
}

}  // namespace onnxfold
