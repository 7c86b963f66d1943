#include "shape/infer.h"

#include <algorithm>

#include "io/model_limits.h"
#include "io/schema.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/ops/op_info.h"
#include "ops/contents.h"
#include "shape/control_flow.h"
#include "shape/evaluate.h"

namespace onnxfold {
namespace {

// Inference computes the tensors that may decide shapes. Larger ones are for constant folding.
constexpr int64_t kLargestEvaluated = 256;

using Outputs = absl::InlinedVector<Facts, 1>;

bool IsSmall(const Facts& facts, int64_t limit) {
  if (!facts.shape) return false;
  double size = 1;
  for (const Dim dim : *facts.shape) {
    if (!dim.is_constant()) return false;
    size *= static_cast<double>(std::max<int64_t>(dim.constant(), 1));
  }
  return size <= static_cast<double>(limit);
}

void SetContents(Facts& facts, std::vector<Dim> contents) {
  const std::optional<Ints> dims = facts.shape ? ConstantDims(*facts.shape) : std::nullopt;
  if (!dims) return;
  facts.is_data_dependent = std::ranges::any_of(contents, &Dim::is_data_dependent);
  if (const std::optional<Ints> constants = ConstantDims(contents)) {
    facts.tensor = Tensor::FromInts(facts.type, *dims, *constants);
  } else {
    facts.contents = std::move(contents);
  }
}

void EvaluateIfSmall(Model& model, const Node& node, Outputs& outputs) {
  const auto all_small = [&](int64_t limit) {
    return std::ranges::all_of(outputs, [&](const Facts& facts) { return IsSmall(facts, limit); });
  };
  if (!all_small(kLargestEvaluated)) return;
  if (HasKnownInputs(node)) {
    const bool is_cheap = std::ranges::all_of(node.inputs, [](const Value* input) {
      return input == nullptr || input->tensor()->size() <= kLargestEvaluated;
    });
    if (auto tensors = is_cheap ? Evaluate(model, node, outputs) : std::nullopt) {
      std::ranges::transform(*tensors, outputs.begin(), Facts::Of);
    }
  } else if (IsIndex(outputs[0].type) && all_small(kMaxContents)) {
    if (auto contents = MoveContents(model, node, outputs)) {
      for (size_t i = 0; i < outputs.size(); ++i)
        SetContents(outputs[i], std::move((*contents)[i]));
    }
  }
}

void ReadSignature(Model& model, const Signature& signature, Outputs& outputs) {
  for (int i = 0; i < std::ssize(outputs); ++i) {
    const Signature::Output& output = signature.output(i);
    outputs[i].type = output.type;
    if (!output.axes) continue;
    Shape shape = ShapeOf(*output.axes);
    // A negative extent means that the node fails on every run.
    if (std::ranges::all_of(shape, [](Dim dim) { return dim.range().hi >= 0; })) {
      outputs[i].shape = std::move(shape);
    }
  }
  if (const auto& contents = signature.contents()) {
    SetContents(outputs[0], *contents);
  } else {
    EvaluateIfSmall(model, signature.node, outputs);
  }
}

// Where our own description could not tell, ONNX's is not trusted with shapes: the node is unusual
// or invalid, and those are the cases in which its inference is wrong or crashes.
void AskOnnx(Model& model, const Node& node, Outputs& outputs) {
  const Inferring what =
      InfoOf(node) != nullptr ? Inferring::kTypesOnly : Inferring::kTypesAndShapes;
  const std::vector<InferredType> inferred = InferWithOnnx(model, node, what);
  const Signature symbols(node, model.dims());
  for (int i = 0; i < std::ssize(inferred); ++i) {
    outputs[i].type = inferred[i].type;
    outputs[i].container_type = inferred[i].container_type;
    const auto& dims = inferred[i].dims;
    if (!dims || node.output(i) == nullptr) continue;
    Shape& shape = outputs[i].shape.emplace();
    for (const std::optional<Dim>& dim : *dims) {
      shape.push_back(dim ? *dim : symbols.Unknown(i, static_cast<int>(shape.size())));
    }
  }
}

// Declarations are often stale, so their shapes count only for an operator that nobody knows.
void ConsultDeclarations(Model& model, const Node& node, Outputs& outputs) {
  for (int i = 0; i < node.output_count(); ++i) {
    const Value* value = node.output(i);
    Facts& facts = outputs[i];
    if (value == nullptr || value->declaration == nullptr || facts.type != DType::kUndefined ||
        !facts.container_type.empty()) {
      continue;
    }
    Facts declared = DeclaredFacts(model, *value);
    facts.type = declared.type;
    facts.container_type = std::move(declared.container_type);
    if (node.op == Op::kOther && node.graph->owner == nullptr)
      facts.shape = std::move(declared.shape);
  }
}

Outputs InferOutputs(Model& model, const Node& node) {
  Outputs outputs(node.outputs.size());
  if (!node.Subgraphs().empty()) {
    std::ranges::move(InferControlFlow(model, node), outputs.begin());
  } else if (!outputs.empty()) {
    const bool is_data_dependent = HasDataDependentInput(node) || MayBeRandom(node);
    for (Facts& facts : outputs) facts.is_data_dependent = is_data_dependent;
    if (const std::optional<Signature> signature = SignatureOf(node, model.dims())) {
      ReadSignature(model, *signature, outputs);
    } else {
      AskOnnx(model, node, outputs);
      if (node.op == Op::kShape)
        outputs[0].shape = {UnknownExtent(model, *node.output(), 0, false)};
    }
  }
  ConsultDeclarations(model, node, outputs);
  for (Facts& facts : outputs) {  // Each Gather of a chain can double the rank.
    if (facts.shape && facts.shape->size() > kLargestRank) {
      facts = {.type = facts.type, .is_data_dependent = facts.is_data_dependent};
    }
  }
  return outputs;
}

}  // namespace

Dim UnknownExtent(Model& model, const Value& value, int axis, bool is_data_dependent) {
  return model.dims().Intern(
      {.value = value.id, .index = axis, .is_data_dependent = is_data_dependent});
}

Facts DeclaredFacts(Model& model, const Value& value) {
  if (value.declaration == nullptr) return {};
  const Declaration& declaration = *value.declaration;
  Facts facts{.type = declaration.type, .container_type = declaration.container_type};
  if (!declaration.dims) return facts;
  const bool is_input = value.producer == nullptr && value.graph == &model.graph();
  Shape& shape = facts.shape.emplace();
  for (const Declaration::Extent& extent : *declaration.dims) {
    Symbol symbol{.kind = is_input ? Symbol::Kind::kInput : Symbol::Kind::kExtent,
                  .value = value.id,
                  .index = static_cast<int>(shape.size())};
    if (const auto* size = std::get_if<int64_t>(&extent)) symbol.range = Interval::Exactly(*size);
    const auto* name = std::get_if<std::string>(&extent);
    if (name != nullptr && value.graph == &model.graph()) symbol.name = *name;
    shape.push_back(model.dims().Intern(symbol));
  }
  return facts;
}

bool InferNode(Model& model, const Node& node) {
  Outputs outputs = InferOutputs(model, node);
  bool changed = false;
  for (int i = 0; i < node.output_count(); ++i) {
    const Value* value = node.output(i);
    if (value == nullptr || value->facts == outputs[i]) continue;
    model.Edit(*value).facts = std::move(outputs[i]);
    changed = true;
  }
  return changed;
}

void InferGraph(Model& model, const Graph& graph) {
  for (const Node* node : SortedNodes(graph)) InferNode(model, *node);
}

void InferModel(Model& model) {
  for (const Graph::Input& input : model.graph().inputs) {
    model.Edit(*input.value).facts = DeclaredFacts(model, *input.value);
  }
  InferGraph(model, model.graph());
}

}  // namespace onnxfold
