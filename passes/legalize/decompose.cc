// An operator that a target lacks, in terms of others.
#include <algorithm>
#include <array>

#include "absl/container/flat_hash_map.h"
#include "io/function_body.h"
#include "onnxfold/ir/walk.h"
#include "passes/legalize/legalize.h"

namespace onnxfold {
namespace {

// Their bodies overflow in an Exp, or subtract two large squares, where the operators do not.
constexpr std::array kLossyBodies = {Op::kLayerNormalization, Op::kMeanVarianceNormalization,
                                     Op::kReduceLogSumExp, Op::kSoftplus};

// A body may be written for a later opset than the model's.
Values Copied(Builder& b, const Node& node, const Values& inputs) {
  Require(node.op != Op::kOther && node.Subgraphs().empty());
  if (node.op == Op::kIdentity) return inputs;
  if (node.op == Op::kCastLike) return {b.Cast(inputs[0], inputs[1]->type())};
  if (node.op == Op::kCast) return {b.Cast(inputs[0], DTypeFromNumber(node.Int("to", 0)))};
  const char* const noop = "noop_with_empty_axes";
  return b.Clone(node, inputs, node.Flag(noop) ? node.attributes : Without(node.attributes, noop))
      .outputs;
}

Values AsFunctionBody(Mending& m) {
  Require(std::ranges::count(kLossyBodies, m.node.op) == 0);
  const std::unique_ptr<Model> body = FunctionBodyOf(m.node);
  Require(body != nullptr);
  if (KernelType(m.node) == DType::kDouble) {
    throw Unmendable("ONNX's definition of it is only as precise as float");
  }
  absl::flat_hash_map<const Value*, const Value*> copies = {{nullptr, nullptr}};
  for (const Graph::Input& input : body->graph().inputs) {
    copies[input.value] = m.node.input(input.value->index);
  }
  const auto copied = [&](Values values) {
    for (const Value*& value : values) {
      const bool is_constant = value != nullptr && value->is_constant();
      value = is_constant ? m.b.Constant(*value->tensor()) : copies.at(value);
    }
    return values;
  };
  for (const Node* node : SortedNodes(body->graph())) {
    const Values outputs = Copied(m.b, *node, copied(node->inputs));
    for (int i = 0; i < node->output_count(); ++i) copies[node->output(i)] = outputs[i];
  }
  return copied(body->graph().results());
}

}  // namespace

Legalization Decompose() {
  using Kind = Objection::Kind;
  std::vector<Form> forms;
  for (const auto family : {ArithmeticForms, LayerForms, LayoutForms, RecurrentForms}) {
    std::ranges::move(family(), std::back_inserter(forms));
  }
  forms.push_back({{}, AsFunctionBody});
  return {"decompose",
          "For a target, an operator becomes ONNX's own definition of it, or a short equivalent",
          {Kind::kOperator, Kind::kAttribute, Kind::kComputedOperand, Kind::kRank, Kind::kType},
          forms};
}

}  // namespace onnxfold
