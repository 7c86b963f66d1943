#include "api/open_inputs.h"

#include <array>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/pin.h"
#include "onnxfold/ir/walk.h"
#include "shape/infer.h"

namespace onnxfold {
namespace {

struct Trial {
  int64_t batch;
  int64_t other;
};
constexpr std::array<Trial, 6> kTrials = {{{1, 64}, {1, 224}, {1, 960}, {8, 8}, {60, 60}, {1, 1}}};

std::string ObstacleAt(const Value& input) {
  if (input.type() == DType::kUndefined) {
    return absl::StrFormat("input \"%s\" is not a tensor", input.name);
  }
  const auto print = [](std::string* out, Dim dim) {
    *out +=
        ToString(dim, [](const Symbol& symbol) { return symbol.name.empty() ? "N" : symbol.name; });
  };
  return absl::StrFormat("input \"%s\" has no fixed shape: pin it with --input-shape %s:%s",
                         input.name, input.name,
                         input.has_rank() ? absl::StrJoin(input.shape(), ",", print) : "N,...");
}

Options PinsOf(const Model& model, Trial trial) {
  Options pins;
  absl::flat_hash_map<Dim, int64_t> sizes;
  for (const Graph::Input& input : model.graph().inputs) {
    const Value& value = *input.value;
    if (!value.has_rank() || value.static_shape()) continue;
    Ints& shape = pins.input_shapes[value.name];
    for (const Dim dim : value.shape()) {
      const int64_t size = shape.empty() && value.rank() > 1 ? trial.batch : trial.other;
      shape.push_back(dim.is_constant() ? dim.constant()
                                        : sizes.try_emplace(dim, size).first->second);
    }
  }
  return pins;
}

std::set<const Node*> NodesWithShapes(const Model& model) {
  std::set<const Node*> nodes;
  for (const Node* node : SortedNodesWithSubgraphs(model.graph())) {
    if (node->output() != nullptr && node->output()->has_rank()) nodes.insert(node);
  }
  return nodes;
}

// The nodes that reject the sizes of a trial, which is then taken back.
std::set<const Node*> MisfitsOf(Model& model, const Options& pins) {
  std::set<const Node*> misfits = NodesWithShapes(model);
  std::vector<std::shared_ptr<const Declaration>> declarations(model.value_count());
  for (int id = 0; id < model.value_count(); ++id) declarations[id] = model.value(id).declaration;
  PinInputs(model, pins);
  InferModel(model);
  for (const Node* node : NodesWithShapes(model)) misfits.erase(node);
  for (int id = 0; id < std::ssize(declarations); ++id) {
    model.Edit(model.value(id)).declaration = declarations[id];
  }
  InferModel(model);
  return misfits;
}

}  // namespace

OpenInputs PinOpenInputsOnTrial(Model& model) {
  OpenInputs open;
  for (const Graph::Input& input : model.graph().inputs) {
    model.Edit(*input.value).facts = DeclaredFacts(model, *input.value);
    if (!input.value->static_shape()) open.obstacles.push_back(ObstacleAt(*input.value));
  }
  if (open.obstacles.empty()) return open;
  InferModel(model);
  std::optional<Options> best;
  for (const Trial trial : kTrials) {
    const Options pins = PinsOf(model, trial);
    std::set<const Node*> misfits = MisfitsOf(model, pins);
    if (best && misfits.size() >= open.misfits.size()) continue;
    best = pins;
    open.misfits = std::move(misfits);
    if (open.misfits.empty()) break;
  }
  PinInputs(model, best.value_or(Options{}));
  InferModel(model);
  return open;
}

}  // namespace onnxfold
