// The same elementwise operator on every piece, done once on the whole.
#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"

namespace onnxfold {
namespace {

// An elementwise node as a function of one operand. The others are single numbers.
struct Function {
  const Node* node;
  int operand;

  static std::optional<Function> Of(const Node* node) {
    if (node == nullptr || !IsElementwise(*node)) return std::nullopt;
    const auto varies = [](const Value* x) { return x != nullptr && x->size() != 1; };
    if (std::ranges::count_if(node->inputs, varies) != 1) return std::nullopt;
    const auto* argument = std::ranges::find_if(node->inputs, varies);
    if (!HaveSameShape(*argument, node->output())) return std::nullopt;
    return Function{node, static_cast<int>(argument - node->inputs.begin())};
  }

  const Value* argument() const { return node->input(operand); }

  Values InputsFor(const Value* x) const {
    Values inputs = node->inputs;
    inputs[operand] = x;
    return inputs;
  }
  const Value* Apply(const Value* x, Patch& patch) const {
    return patch.Clone(*node, InputsFor(x)).output();
  }

  bool IsSameAs(const Function& other) const {
    return IsSameOperator(*node, *other.node) && operand == other.operand &&
           argument()->type() == other.argument()->type() &&
           InputsFor(other.argument()) == other.node->inputs;
  }
};

// Runtimes fuse a bias or an activation into these, also across a residual Add.
bool AbsorbsWhatFollows(const Node* node, bool looks_through_add = true) {
  if (node == nullptr) return false;
  switch (node->op) {
    case Op::kBatchNormalization:
    case Op::kConv:
    case Op::kDequantizeLinear:
    case Op::kGemm:
    case Op::kMatMul:
      return true;
    case Op::kAdd:
      return looks_through_add && std::ranges::any_of(node->inputs, [](const Value* input) {
               return AbsorbsWhatFollows(input->producer, false);
             });
    default:
      return false;
  }
}

// The Unsqueeze that makes an input of a Concat for it alone, if any.
const Node* PrivateUnsqueeze(const Value* input) {
  return input->has_one_use() ? input->ProducedBy(Op::kUnsqueeze) : nullptr;
}

Outcome AfterConcat(const Node& concat, Patch& patch) {
  if (concat.input_count() < 2) return NoMatch();
  std::vector<Function> functions;
  for (const Value* input : concat.inputs) {
    const Node* unsqueeze = PrivateUnsqueeze(input);
    const Value* result = unsqueeze != nullptr ? unsqueeze->input(0) : input;
    if (!result->has_one_use() || result->graph != concat.graph) return NoMatch();
    const std::optional<Function> function = Function::Of(result->producer);
    if (!function || (!functions.empty() && !function->IsSameAs(functions[0]))) return NoMatch();
    functions.push_back(*function);
  }
  if (std::ranges::any_of(functions, [](const Function& function) {
        return AbsorbsWhatFollows(function.argument()->producer);
      })) {
    return patch.Refuse("runtimes fuse the operator into the one before it");
  }
  Values pieces;
  for (int i = 0; i < concat.input_count(); ++i) {
    const Node* unsqueeze = PrivateUnsqueeze(concat.input(i));
    const Value* argument = functions[i].argument();
    pieces.push_back(unsqueeze != nullptr ? patch.Unsqueeze(argument, UnsqueezedAxes(*unsqueeze))
                                          : argument);
  }
  return patch.Replace(concat, functions[0].Apply(patch.Clone(concat, pieces).output(), patch));
}

Outcome BeforeSplit(const Node& split, Patch& patch) {
  if (split.output_count() < 2) return NoMatch();
  std::vector<Function> functions;
  for (const Value* output : split.outputs) {
    const std::optional<Function> function = Function::Of(OnlyUser(output));
    if (!function || function->argument() != output || function->node->graph != split.graph ||
        (!functions.empty() && !function->IsSameAs(functions[0]))) {
      return NoMatch();
    }
    functions.push_back(*function);
  }
  // No other operand depends on a piece, since the node on that piece has the same operands.
  Values inputs = split.inputs;
  inputs[0] = functions[0].Apply(inputs[0], patch);
  const Node& later = patch.Clone(split, inputs);
  for (int i = 0; i < split.output_count(); ++i) patch.Replace(*functions[i].node, later.output(i));
  return Outcome::kProposed;
}

}  // namespace

Rule ApplyAfterConcat() {
  return {"apply-after-concat",
          "An elementwise operator on every input of a Concat is applied once, to its result",
          {Op::kConcat},
          AfterConcat};
}

Rule ApplyBeforeSplit() {
  return {"apply-before-split",
          "An elementwise operator on every piece of a Split is applied once, to its input",
          {Op::kSplit},
          BeforeSplit};
}

}  // namespace onnxfold
