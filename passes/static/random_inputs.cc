#include <set>

#include "absl/strings/str_cat.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/ops/op_info.h"
#include "onnxfold/rewrite/builder.h"
#include "passes/static/make_static.h"

namespace onnxfold {
namespace {

// A branch runs at most once, so one draw serves it. A loop's body needs a draw for each step.
bool RunsAtMostOnce(const Node& node) {
  const Node* owner = node.graph->owner;
  return owner == nullptr || (owner->op == Op::kIf && RunsAtMostOnce(*owner));
}

// Empty unless the node draws from a distribution that its attributes fix.
std::string DistributionOf(const Node& node) {
  switch (node.op) {
    case Op::kRandomNormal:
    case Op::kRandomNormalLike:
      return absl::StrFormat("normal, with mean %g and deviation %g", node.Float("mean", 0),
                             node.Float("scale", 1));
    case Op::kRandomUniform:
    case Op::kRandomUniformLike:
      return absl::StrFormat("uniform, from %g to %g", node.Float("low", 0), node.Float("high", 1));
    default:
      return {};
  }
}

}  // namespace

void MakeRandomValuesInputs(Model& model, Report& report) {
  const Graph& graph = model.graph();
  std::set<std::string> taken;
  for (const Graph::Input& input : graph.inputs) taken.insert(input.value->name);
  for (const Graph::Output& output : graph.outputs) taken.insert(output.name);
  for (const Node* node : SortedNodesWithSubgraphs(graph)) {
    if (node->op == Op::kOther || !node->Subgraphs().empty() || !MayBeRandom(*node)) continue;
    const bool is_bernoulli = node->op == Op::kBernoulli;
    const std::string distribution = is_bernoulli ? "uniform, from 0 to 1" : DistributionOf(*node);
    if (distribution.empty() || !RunsAtMostOnce(*node)) {
      throw Error(
          absl::StatusCode::kFailedPrecondition,
          absl::StrCat(node->Describe(), " cannot become an input: ",
                       distribution.empty() ? "data decides what it draws" : "it is in a loop"));
    }
    const Value& drawn = *node->output();
    std::string name = drawn.name.empty() ? "random" : drawn.name;
    while (!taken.insert(name).second) name += "_draw";
    const DType type = is_bernoulli ? node->input(0)->type() : drawn.type();
    const Value* input = model.AddInput(graph, name, {.type = type, .shape = drawn.facts.shape});
    Builder b(model, *node->graph, node->position);
    model.ReplaceAllUses(
        drawn,
        is_bernoulli ? b.Cast(b.Add(Op::kLess, {input, node->input(0)}), drawn.type()) : input);
    b.Attach();
    report.notes.push_back(
        absl::StrFormat("Feed the new input \"%s\" with numbers that are %s.", name, distribution));
  }
}

}  // namespace onnxfold
