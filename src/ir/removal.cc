#include "ir/removal.h"

#include <algorithm>
#include <numeric>

namespace onnxfold {

bool IsDead(const Node& node) {
  return !node.outputs.empty() && std::ranges::all_of(node.outputs, [](const Value* output) {
    return output == nullptr || output->uses.empty();
  });
}

void RemoveInput(Model& model, const Node& node, int index) {
  for (int i = index; i < node.input_count(); ++i) model.SetInput(node, i, node.input(i + 1));
  Values& inputs = model.Edit(node).inputs;
  inputs.pop_back();
  while (!inputs.empty() && inputs.back() == nullptr) inputs.pop_back();
}

void RemoveOutput(Model& model, const Graph& graph, int index) {
  std::vector<int> kept(graph.outputs.size());
  std::iota(kept.begin(), kept.end(), 0);
  kept.erase(kept.begin() + index);
  model.KeepOutputs(graph, kept);
}

void RemoveOutput(Model& model, const Node& node, int index) {
  Values& outputs = model.Edit(node).outputs;
  outputs.erase(outputs.begin() + index);
  for (int i = index; i < node.output_count(); ++i) {
    if (outputs[i] != nullptr) model.Edit(*outputs[i]).index = i;
  }
}

void RemoveInputs(Model& model, const Graph& graph,
                  absl::FunctionRef<bool(const Graph::Input&)> should_go) {
  std::erase_if(model.Edit(graph).inputs, should_go);
  for (int i = 0; const Graph::Input& input : graph.inputs) model.Edit(*input.value).index = i++;
}

}  // namespace onnxfold
