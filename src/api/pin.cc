#include "api/pin.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/str_join.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/walk.h"

namespace onnxfold {
namespace {

using Sizes = std::map<std::string, int64_t>;

const Value& InputNamed(const Model& model, const std::string& name) {
  std::vector<std::string> names;
  for (const Graph::Input& input : model.graph().inputs) {
    if (input.value->name == name) return *input.value;
    if (!input.default_value) names.push_back(input.value->name);
  }
  Fail("there is no input \"%s\"; the inputs are %s", name, absl::StrJoin(names, ", "));
}

// A named dim that the shape pins is added to `sizes`, since it is the same wherever it appears.
void PinShape(Model& model, const Value& input, const Ints& shape, Sizes& sizes) {
  Declaration declaration = *input.declaration;
  if (declaration.type == DType::kUndefined) Fail("input \"%s\" is not a tensor", input.name);
  auto dims = declaration.dims.value_or(std::vector<Declaration::Extent>(shape.size()));
  if (dims.size() != shape.size()) {
    Fail("input \"%s\" has %d dims, but %d were given", input.name, dims.size(), shape.size());
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 0) Fail("dim %d of input \"%s\" cannot be negative", axis, input.name);
    if (const auto* fixed = std::get_if<int64_t>(&dims[axis]); fixed && *fixed != shape[axis]) {
      Fail("dim %d of input \"%s\" is fixed at %d, so it cannot be %d", axis, input.name, *fixed,
           shape[axis]);
    }
    if (const auto* name = std::get_if<std::string>(&dims[axis])) {
      const int64_t size = sizes.try_emplace(*name, shape[axis]).first->second;
      if (size != shape[axis])
        Fail("dim \"%s\" is pinned to both %d and %d", *name, size, shape[axis]);
    }
    dims[axis] = shape[axis];
  }
  declaration.dims = std::move(dims);
  model.Edit(input).declaration = std::make_shared<const Declaration>(std::move(declaration));
}

// Adds the names that it meets to `names`.
void PinNamedDims(Model& model, const Value& value, const Sizes& sizes,
                  std::set<std::string>& names) {
  if (value.declaration == nullptr) return;
  Declaration declaration = *value.declaration;
  if (!declaration.dims) return;
  for (Declaration::Extent& extent : *declaration.dims) {
    const auto* name = std::get_if<std::string>(&extent);
    if (name == nullptr) continue;
    names.insert(*name);
    if (const auto size = sizes.find(*name); size != sizes.end()) extent = size->second;
  }
  model.Edit(value).declaration = std::make_shared<const Declaration>(std::move(declaration));
}

using Declarations = std::vector<std::shared_ptr<const Declaration>>;

void RecordPins(Model& model, const Declarations& before) {
  nlohmann::json pinned;
  for (size_t i = 0; i < before.size(); ++i) {
    const Value& input = *model.graph().inputs[i].value;
    if (before[i] == nullptr || !input.declaration->dims) continue;
    for (size_t axis = 0; axis < input.declaration->dims->size(); ++axis) {
      if (before[i]->dims && (*before[i]->dims)[axis] == (*input.declaration->dims)[axis]) continue;
      pinned[input.name].push_back(axis);
    }
  }
  if (pinned.empty()) return;
  model.added_metadata[kPinnedAxesKey] =
      pinned.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

void PinInputs(Model& model, const Options& options) {
  if (options.dims.empty() && options.input_shapes.empty()) return;
  std::set<std::string> names;
  Declarations before;
  for (const Graph::Input& input : model.graph().inputs) {
    before.push_back(input.value->declaration);
    PinNamedDims(model, *input.value, {}, names);
  }
  for (const auto& [name, size] : options.dims) {
    if (size < 0) Fail("dim \"%s\" cannot be negative", name);
    if (!names.contains(name)) {
      Fail("no input has a dim \"%s\"; %s", name,
           names.empty() ? "none has a name" : "the named dims are " + absl::StrJoin(names, ", "));
    }
  }
  Sizes sizes = options.dims;
  for (const auto& [name, shape] : options.input_shapes) {
    PinShape(model, InputNamed(model, name), shape, sizes);
  }
  for (const Graph::Input& input : model.graph().inputs)
    PinNamedDims(model, *input.value, sizes, names);
  for (const Node* node : SortedNodes(model.graph())) {
    for (const Value* output : node->outputs) {
      if (output != nullptr && node->op == Op::kOther) PinNamedDims(model, *output, sizes, names);
    }
  }
  RecordPins(model, before);
}

}  // namespace onnxfold
