#include "api/interface.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "api/pin.h"
#include "ir/removal.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/ops/op_info.h"
#include "shape/infer.h"

namespace onnxfold {
namespace {

using Names = std::vector<std::string>;

// Without repeats, in the order given.
std::vector<const Value*> ValuesNamed(const Model& model, const Names& names) {
  if (names.empty()) return {};
  absl::flat_hash_map<std::string_view, const Value*> by_name;
  for (int id = 0; id < model.value_count(); ++id) {
    const Value& value = model.value(id);
    const bool is_visible =
        value.is_constant() ? !value.uses.empty() : value.graph == &model.graph();
    if (is_visible && !value.name.empty()) by_name[value.name] = &value;  // The newest wins.
  }
  std::vector<const Value*> values;
  for (const std::string& name : names) {
    const auto found = by_name.find(name);
    if (found == by_name.end()) Fail("the main graph has no value \"%s\"", name);
    if (std::ranges::count(values, found->second) == 0) values.push_back(found->second);
  }
  return values;
}

void RequireType(const Value& value) {
  if (value.type() == DType::kUndefined && value.facts.container_type.empty()) {
    Fail("the graph cannot be cut at \"%s\", whose type is not known", value.name);
  }
}

void CutAtOutputs(Model& model, const Names& names) {
  if (names.empty()) return;
  const Graph& graph = model.graph();
  std::vector<int> positions;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(graph.outputs, [&](const Graph::Output& output) {
      return output.name == name && !output.is_hidden;
    });
    const int position = static_cast<int>(found - graph.outputs.begin());
    if (found == graph.outputs.end()) {
      const Value* value = ValuesNamed(model, {name})[0];
      RequireType(*value);
      model.AddOutput(graph, {name, value->has_rank() ? nullptr : value->declaration}, value);
    }
    if (std::ranges::count(positions, position) == 0) positions.push_back(position);
  }
  model.KeepOutputs(graph, positions);
}

Declaration DeclarationOf(const Facts& facts) {
  Declaration declaration{facts.type, std::nullopt, facts.container_type, {}};
  if (!facts.shape) return declaration;
  auto& dims = declaration.dims.emplace();
  for (const Dim dim : *facts.shape) {
    Declaration::Extent& extent = dims.emplace_back();
    const Symbol* symbol = dim.AsSymbol();
    if (dim.is_constant()) extent = dim.constant();
    if (symbol != nullptr && !symbol->name.empty()) extent = symbol->name;
  }
  return declaration;
}

const Value* CutAtInput(Model& model, const Value& value) {
  if (value.is_constant()) Fail("\"%s\" is a constant, which cannot become an input", value.name);
  if (value.producer == nullptr) return &value;
  RequireType(value);
  const Value* input = model.AddInput(model.graph(), value.name);
  model.Edit(*input).declaration = std::make_shared<const Declaration>(DeclarationOf(value.facts));
  model.ReplaceAllUses(value, input);
  return input;
}

void Cut(Model& model, const Options& options) {
  InferModel(model);
  const Graph& graph = model.graph();
  CutAtOutputs(model, options.outputs);
  absl::flat_hash_set<const Value*> wanted;
  for (const Value* value : ValuesNamed(model, options.inputs)) {
    wanted.insert(CutAtInput(model, *value));
  }
  for (const Graph::OpaqueInitializer& sparse : graph.opaque_initializers)
    wanted.insert(sparse.value);
  const std::vector<const Node*> nodes = SortedNodes(graph);
  for (const Node* node : std::views::reverse(nodes)) {
    const auto is_used = [](const Value* value) {
      return value != nullptr && !value->uses.empty();
    };
    if (std::ranges::none_of(node->outputs, is_used)) model.Erase(*node);
  }
  RemoveInputs(model, graph, [&](const Graph::Input& input) {
    return input.value->uses.empty() && !wanted.contains(input.value);
  });
  model.dims().ForgetSymbols();  // A named dim may have to be read from another input now.
}

void FoldInitializers(Model& model) {
  for (const auto& [value, default_value] : model.graph().inputs) {
    if (default_value) model.ReplaceAllUses(*value, model.Constant(*default_value, value->name));
  }
  RemoveInputs(model, model.graph(),
               [](const Graph::Input& input) { return input.default_value.has_value(); });
}

void Keep(Model& model, const std::string& name) {
  if (std::ranges::count(model.graph().outputs, name, &Graph::Output::name) > 0) return;
  const Value* value = ValuesNamed(model, {name})[0];
  if (!value->is_constant() && value->producer != nullptr && !value->producer->is_live) {
    Fail("\"%s\" cannot be kept, since it is cut off", name);
  }
  model.AddOutput(model.graph(), {.name = name, .is_hidden = true}, value);
}

}  // namespace

void EditInterface(Model& model, const Options& options) {
  const bool cuts = !options.inputs.empty() || !options.outputs.empty();
  if (model.has_training_info && (cuts || options.fold_initializers)) {
    throw Error(absl::StatusCode::kFailedPrecondition,
                "a model with training_info has to keep its inputs and outputs");
  }
  if (options.fold_initializers) FoldInitializers(model);
  if (cuts) Cut(model, options);
  PinInputs(model, options);
  for (const std::string& name : options.keep) Keep(model, name);
}

int CountHinderingInitializers(const Model& model) {
  absl::flat_hash_set<const Value*> overridable;
  for (const Graph::Input& input : model.graph().inputs) {
    if (input.default_value) overridable.insert(input.value);
  }
  const auto is_fixed = [&](const Value* value) {
    return value == nullptr || value->is_constant() || overridable.contains(value);
  };
  const auto hinders = [&](const Use& use) {
    const OpInfo* info = InfoOf(*use.node);
    return info != nullptr &&
           (use.node->op == Op::kBatchNormalization || Contains(info->shape_operands, use.index) ||
            std::ranges::all_of(use.node->inputs, is_fixed));
  };
  return static_cast<int>(std::ranges::count_if(
      overridable, [&](const Value* value) { return std::ranges::any_of(value->uses, hinders); }));
}

}  // namespace onnxfold
