#include "shape/control_flow.h"

#include <algorithm>

#include "onnxfold/ir/walk.h"
#include "onnxfold/ops/signature.h"
#include "ops/contents.h"
#include "shape/infer.h"

namespace onnxfold {
namespace {

// The part of `facts` that is about the type and shape.
// Finding the shapes that a loop carries takes several passes over its body, and nesting multiplies
// them. Deeper than this, they stay unknown.
constexpr int kDeepestRefinedLoop = 4;

int LoopDepth(const Graph& body) {
  int depth = 0;
  for (const Graph* graph = &body; graph->owner != nullptr; graph = graph->parent()) {
    depth += graph->owner->op != Op::kIf ? 1 : 0;
  }
  return depth;
}

Facts TypeAndShape(const Facts& facts) {
  return {.type = facts.type, .shape = facts.shape, .container_type = facts.container_type};
}

// Whether `dim` means anything in `graph`, as opposed to in one run of one of its subgraphs.
bool IsVisible(const Model& model, const Graph& graph, Dim dim) {
  return std::ranges::all_of(SymbolsOf(dim), [&](const Symbol* symbol) {
    return symbol->kind == Symbol::Kind::kInput || graph.Sees(model.value(symbol->value));
  });
}

// An extent of `value` that is `a` on some runs and `b` on others.
Dim Either(Model& model, const Value& value, int axis, Dim a, Dim b, bool choice_is_data) {
  if (a == b && IsVisible(model, *value.graph, a)) return a;
  Interval range = Hull(a.range(), b.range());
  range.lo = std::max<int64_t>(range.lo, 0);
  range.hi = std::max(range.hi, range.lo);
  // This is how a Loop sees by how much an If lets a carried value grow.
  const bool has_bound =
      !range.has_upper() && IsVisible(model, *value.graph, a) && IsVisible(model, *value.graph, b);
  return model.dims().Intern(
      {.value = value.id,
       .index = axis,
       .range = range,
       .bound = has_bound ? std::optional(Max(a, b)) : std::nullopt,
       .is_data_dependent = choice_is_data || a.is_data_dependent() || b.is_data_dependent()});
}

std::vector<Facts> InferIf(Model& model, const Node& node) {
  const Graph& then_branch = node.Body("then_branch");
  const Graph& else_branch = node.Body("else_branch");
  InferGraph(model, then_branch);
  InferGraph(model, else_branch);
  Require(then_branch.results().size() == node.outputs.size() &&
          else_branch.results().size() == node.outputs.size());
  const std::optional<Ints> condition = node.input(0)->ints();
  std::vector<Facts> outputs(node.outputs.size());
  for (int i = 0; i < node.output_count(); ++i) {
    if (node.output(i) == nullptr) continue;
    const Facts& a = (condition == Ints{0} ? else_branch : then_branch).results()[i]->facts;
    const Facts& b = (condition == Ints{1} ? then_branch : else_branch).results()[i]->facts;
    Facts& facts = outputs[i];
    facts.type = a.type != DType::kUndefined ? a.type : b.type;
    if (a.container_type == b.container_type) facts.container_type = a.container_type;
    const bool choice_is_data = node.input(0)->facts.is_data_dependent;
    facts.is_data_dependent = choice_is_data || a.is_data_dependent || b.is_data_dependent;
    if (!a.shape || !b.shape || a.shape->size() != b.shape->size()) continue;
    Shape& shape = facts.shape.emplace();
    for (int axis = 0; axis < std::ssize(*a.shape); ++axis) {
      shape.push_back(
          Either(model, *node.output(i), axis, (*a.shape)[axis], (*b.shape)[axis], choice_is_data));
    }
  }
  return outputs;
}

// Loop and Scan: some values are carried from one iteration to the next, and others are stacked.
class Iteration {
 public:
  Iteration(Model& model, const Node& node)
      : model_(model), node_(node), body_(node.Body("body")) {}

  void SetInput(int index, Facts facts) {
    Require(index < std::ssize(body_.inputs));
    model_.Edit(*body_.inputs[index].value).facts = std::move(facts);
  }

  // Body input `input` starts as `initial`, and is then body output `output`.
  void Carry(const Facts& initial, int input, int output) {
    Require(output < std::ssize(body_.outputs));
    SetInput(input, LoopDepth(body_) > kDeepestRefinedLoop ? Facts{.type = initial.type}
                                                           : TypeAndShape(initial));
    carried_.push_back({body_.inputs[input].value, body_.results()[output], initial.shape});
  }

  // Starts from the initial shapes, and gives up each dim that an iteration turns out to change.
  void InferBody(Interval iterations) {
    bool changed = true;
    while (changed) {
      InferGraph(model_, body_);
      changed = false;
      for (const Carried& carried : carried_)
        changed |= Widen(*carried.input, carried.output->facts);
    }
    for (const Carried& carried : carried_) changed |= Narrow(carried, iterations);
    if (changed) InferGraph(model_, body_);
  }

  // Of the node's output, from those of a value inside the body.
  Facts Outside(int output, const Facts& inside) {
    Facts facts = TypeAndShape(inside);
    if (node_.output(output) == nullptr || !facts.shape) return facts;
    for (int axis = 0; axis < std::ssize(*facts.shape); ++axis) {
      Dim& dim = (*facts.shape)[axis];
      dim = Either(model_, *node_.output(output), axis, dim, dim, /*choice_is_data=*/false);
    }
    return facts;
  }

  Facts Stacked(int output, const Value& inside, Dim iterations, int64_t axis) {
    Facts facts = TypeAndShape(inside.facts);
    if (facts.shape) {
      facts.shape->insert(facts.shape->begin() + NormalizeAxis(axis, inside.rank() + 1),
                          iterations);
    }
    return Outside(output, facts);
  }

  const Graph& body() const { return body_; }

 private:
  struct Carried {
    const Value* input;
    const Value* output;
    std::optional<Shape> initial;
  };

  // A dim that changes still has a bound if each new value has one, or each step's growth does.
  bool Narrow(const Carried& carried, Interval iterations) {
    if (!carried.initial || !carried.input->has_rank()) return false;
    bool narrowed = false;
    for (int axis = 0; axis < carried.input->rank(); ++axis) {
      const Dim dim = carried.input->dim(axis);
      Dim next = carried.output->dim(axis);
      if (const Symbol* chosen = next.AsSymbol()) next = chosen->bound.value_or(next);
      if (dim == (*carried.initial)[axis]) continue;
      const Interval initial = (*carried.initial)[axis].range();
      const Interval growth{0, std::max<int64_t>((next - dim).range().hi, 0)};
      const int64_t most = std::min(Hull(initial, carried.output->dim(axis).range()).hi,
                                    (initial + iterations * growth).hi);
      if (most == Interval::kNoUpper || dim.AsSymbol() == nullptr) continue;
      Symbol bounded = *dim.AsSymbol();
      bounded.range.hi = std::max<int64_t>(most, 1);
      model_.Edit(*carried.input).facts.shape->at(axis) = model_.dims().Intern(bounded);
      narrowed = true;
    }
    return narrowed;
  }

  bool Widen(const Value& input, const Facts& next) {
    Facts facts = input.facts;
    if (facts.container_type != next.container_type) facts.container_type.clear();
    if (!next.shape || (facts.shape && facts.shape->size() != next.shape->size())) {
      facts.shape.reset();
    }
    for (int axis = 0; facts.shape && next.shape && axis < std::ssize(*facts.shape); ++axis) {
      Dim& dim = (*facts.shape)[axis];
      const Dim unknown = UnknownExtent(model_, input, axis, true);
      if (dim == (*next.shape)[axis] || dim == unknown) continue;
      dim = unknown;
      break;  // The others may differ only because of this one, as after an empty start.
    }
    return std::exchange(model_.Edit(input).facts, facts) != facts;
  }

  Model& model_;
  const Node& node_;
  const Graph& body_;
  std::vector<Carried> carried_;
};

std::optional<Dim> TripLimit(Model& model, const Node& loop) {
  const auto contents =
      loop.input(0) != nullptr ? ContentsOf(*loop.input(0), model.dims()) : std::nullopt;
  if (!contents || contents->size() != 1) return std::nullopt;
  return Max(contents->front(), 0);
}

Dim TripCount(Model& model, const Node& loop, const Value& stacked) {
  const std::optional<Dim> limit = TripLimit(model, loop);
  const Graph& body = loop.Body("body");
  const Value* again = body.results()[0];
  while (const Node* identity = again->ProducedBy(Op::kIdentity)) again = identity->input(0);
  const bool starts = loop.input(1) == nullptr || loop.input(1)->ints() == Ints{1};
  if (limit && starts && (again == body.inputs[1].value || again->ints() == Ints{1})) return *limit;
  return model.dims().Intern({.value = stacked.id,
                              .range = {0, limit ? limit->range().hi : Interval::kNoUpper},
                              .is_data_dependent = true});
}

std::vector<Facts> InferLoop(Model& model, const Node& node) {
  Iteration loop(model, node);
  const Graph& body = loop.body();
  const int carried = std::max(node.input_count() - 2, 0);
  Require(std::ssize(body.inputs) == carried + 2 && node.output_count() >= carried &&
          std::ssize(body.outputs) == node.output_count() + 1);
  // ONNX Runtime makes these two scalars or vectors, as the body declares them.
  const auto single = [&](int input, DType type) {
    const Facts declared = DeclaredFacts(model, *body.inputs[input].value);
    return Facts{.type = type, .shape = Shape(declared.shape ? declared.shape->size() : 0, 1)};
  };
  loop.SetInput(0, single(0, DType::kInt64));
  loop.Carry(single(1, DType::kBool), 1, 0);
  for (int i = 0; i < carried; ++i) {
    Require(node.input(i + 2) != nullptr);
    loop.Carry(node.input(i + 2)->facts, i + 2, i + 1);
  }
  const std::optional<Dim> limit = TripLimit(model, node);
  loop.InferBody(limit ? limit->range() : Interval::NonNegative());

  std::vector<Facts> outputs;
  std::optional<Dim> trips;
  for (int i = 0; i < node.output_count(); ++i) {
    if (i < carried || node.output(i) == nullptr) {
      outputs.push_back(i < carried ? loop.Outside(i, body.inputs[i + 2].value->facts) : Facts{});
      continue;
    }
    if (!trips) trips = TripCount(model, node, *node.output(i));
    outputs.push_back(loop.Stacked(i, *body.results()[i + 1], *trips, 0));
  }
  return outputs;
}

std::vector<Facts> InferScan(Model& model, const Node& node) {
  Iteration scan(model, node);
  const Graph& body = scan.body();
  const int64_t scanned = node.Int("num_scan_inputs", 0);
  Require(node.opset >= 9 && scanned > 0 && scanned <= node.input_count() &&
          body.inputs.size() == node.inputs.size() && body.outputs.size() == node.outputs.size());
  const int carried = node.input_count() - static_cast<int>(scanned);
  const auto axis_of = [&](const char* attribute, size_t i) {
    const Ints axes = node.IntList(attribute);
    return i < axes.size() ? axes[i] : 0;
  };
  Dim length;
  for (int i = 0; i < node.input_count(); ++i) {
    Require(node.input(i) != nullptr);
    const Value& input = *node.input(i);
    if (i < carried) {
      scan.Carry(input.facts, i, i);
      continue;
    }
    const int axis = input.Axis(axis_of("scan_input_axes", i - carried));
    length = input.dim(axis);
    Shape shape = input.shape();
    shape.erase(shape.begin() + axis);
    scan.SetInput(i, {.type = input.type(), .shape = shape});
  }
  scan.InferBody(length.range());

  std::vector<Facts> outputs;
  outputs.reserve(node.outputs.size());
  for (int i = 0; i < node.output_count(); ++i) {
    outputs.push_back(i < carried ? scan.Outside(i, body.inputs[i].value->facts)
                                  : scan.Stacked(i, *body.results()[i], length,
                                                 axis_of("scan_output_axes", i - carried)));
  }
  return outputs;
}

}  // namespace

std::vector<Facts> InferControlFlow(Model& model, const Node& node) {
  try {
    if (node.op == Op::kIf) return InferIf(model, node);
    if (node.op == Op::kLoop) return InferLoop(model, node);
    if (node.op == Op::kScan) return InferScan(model, node);
  } catch (const Undecidable&) {  // NOLINT(bugprone-empty-catch): handled as any other operator.
  }
  for (const Graph* subgraph : node.Subgraphs()) {
    for (const Graph::Input& input : subgraph->inputs) {
      Facts facts = DeclaredFacts(model, *input.value);
      facts.shape.reset();  // It may differ from one call to the next.
      model.Edit(*input.value).facts = std::move(facts);
    }
    InferGraph(model, *subgraph);
  }
  return std::vector<Facts>(node.outputs.size());
}

}  // namespace onnxfold
