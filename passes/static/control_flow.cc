// If, Loop and other operators with subgraphs. A padded value crosses a graph's boundary in compact
// form, with its counts as further values.
#include <algorithm>

#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

// A new subgraph, and the scope in which an old one is lowered into it.
class Subgraph {
 public:
  Subgraph(Scope& outer, const Graph& source)
      : model_(outer.lowering().model),
        source_(source),
        graph_(model_.NewGraph(source.name)),
        scope_(outer.lowering(), graph_, &outer) {
    if (!source.opaque_initializers.empty())
      throw Obstacle("has a sparse initializer in a subgraph");
    model_.Edit(graph_).other_fields = source.other_fields;
  }

  Scope& scope() { return scope_; }
  Builder& builder() { return scope_.builder(); }
  const Graph& source() const { return source_; }

  const Value* AddInput(const std::string& name, DType type, const Ints& dims) {
    return model_.AddInput(graph_, name, {.type = type, .shape = Shape(dims.begin(), dims.end())});
  }

  // For an input of the old graph whose shape is static.
  const Value* CopyInput(int index) {
    const Value& original = *source_.inputs[index].value;
    if (!original.static_shape()) throw Obstacle("carries a value whose shape is not known");
    const Value* input = AddInput(original.name, original.type(), DimsOf(&original));
    model_.Edit(*input).declaration = original.declaration;
    scope_.Bind(&original, Padded::Plain(input));
    return input;
  }

  Padded Result(int index) { return scope_.Lowered(source_.results()[index]); }
  void AddOutput(const Value* value) { model_.AddOutput(graph_, {value->name}, value); }

  const Value* Overflow() {
    return scope_.overflow() != nullptr ? scope_.overflow() : Zero(builder(), DType::kBool);
  }

  const Graph* Finish() {
    builder().Attach();
    return &graph_;
  }

 private:
  Model& model_;
  const Graph& source_;
  const Graph& graph_;
  Scope scope_;
};

// A condition or a trip count has one element, so a padded one has one valid row.
const Value* Single(Scope& scope, const Value* original) {
  Padded x = scope.Lowered(original);
  for (int axis = 0; axis < x.rank(); ++axis) x = MoveToPlain(scope.builder(), x, axis, 1);
  return x.value;
}

const Shape& ShapeAtBoundary(const Value& original) {
  if (!original.has_rank()) throw Obstacle("gives a value that is not a tensor of a known rank");
  return original.shape();
}

// `x` padded to the bounds of `shape`, then its count along each axis on which that is not static.
Values Packed(Scope& scope, Padded x, std::span<const Dim> shape) {
  Builder& b = scope.builder();
  Values packed = {nullptr};
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const int64_t bound = scope.Bound(shape[axis]);
    if (!shape[axis].is_constant()) {
      const Value* count = CountAlong(b, x, axis);
      const int64_t most = x.axes[axis] != nullptr ? x.axes[axis]->bound() : x.size(axis);
      const bool may_overflow = most > bound && scope.lowering().limits.is_active();
      packed.push_back(may_overflow ? scope.Limited(count, bound) : count);
    }
    x = MoveToPlain(b, x, axis, bound);
  }
  packed[0] = x.value;
  return packed;
}

// The reverse, from the next values that `take` gives.
void BindUnpacked(Scope& scope, const Value& original, absl::FunctionRef<const Value*()> take) {
  Padded x = Padded::Plain(take());
  for (int axis = 0; axis < original.rank(); ++axis) {
    const Dim extent = original.dim(axis);
    if (extent.is_constant()) continue;
    const Value* count = take();
    if (const int64_t bound = scope.Bound(extent);
        bound < x.size(axis) && scope.lowering().limits.Affect(extent)) {
      count = scope.Limited(count, bound);
      x.value = Resized(scope.builder(), x.value, axis, bound);
    }
    x.axes[axis] = scope.Define({"unpacked", {{extent.expr(), x.size(axis)}}}, [&] {
      return Rows::Description::Counted(extent, x.size(axis), x.size(axis), count);
    });
  }
  scope.Bind(&original, x);
}

const Node* Rebuild(Scope& scope, const Node& node, Values inputs, Attributes attributes,
                    size_t outputs) {
  const Node& rebuilt = scope.builder().AddNode(node.op, std::move(inputs), std::move(attributes),
                                                static_cast<int>(outputs));
  scope.lowering().model.Edit(rebuilt).name = node.name;
  scope.lowering().model.Edit(rebuilt).other_fields = node.other_fields;
  return &rebuilt;
}

void LowerIf(Scope& scope, const Node& node) {
  const Value* condition = Single(scope, node.input(0));
  Subgraph then_branch(scope, node.Body("then_branch"));
  Subgraph else_branch(scope, node.Body("else_branch"));
  for (Subgraph* branch : {&then_branch, &else_branch})
    branch->scope().LowerNodes(branch->source());
  for (const Value* output : node.outputs) {
    if (output == nullptr || output->uses.empty()) continue;
    for (Subgraph* branch : {&then_branch, &else_branch}) {
      const Padded result = branch->Result(output->index);
      for (const Value* value : Packed(branch->scope(), result, ShapeAtBoundary(*output))) {
        branch->AddOutput(value);
      }
    }
  }
  const bool overflows = then_branch.scope().overflow() || else_branch.scope().overflow();
  for (Subgraph* branch : {&then_branch, &else_branch}) {
    if (overflows) branch->AddOutput(branch->Overflow());
  }
  const Graph* then_graph = then_branch.Finish();
  const Node& rebuilt =
      *Rebuild(scope, node, {condition},
               {{"then_branch", then_graph}, {"else_branch", else_branch.Finish()}},
               then_graph->outputs.size());
  int next = 0;
  for (const Value* output : node.outputs) {
    if (output != nullptr && !output->uses.empty()) {
      BindUnpacked(scope, *output, [&] { return rebuilt.output(next++); });
    }
  }
  if (overflows) scope.AddOverflow(rebuilt.output(next));
}

// The loop runs as often as it did, so no iteration sees padding. Where that number is not fixed, a
// stacked output becomes a carried buffer, of which each iteration writes one row.
class LoopLowering {
 public:
  LoopLowering(Scope& scope, const Node& node)
      : scope_(scope),
        node_(node),
        body_(scope, node.Body("body")),
        carried_(std::max(node.input_count() - 2, 0)) {}

  void Run() {
    inputs_ = {Single(scope_, node_.input(0)), Single(scope_, node_.input(1))};
    const Value* iteration = body_.CopyInput(0);
    body_.CopyInput(1);
    for (int i = 0; i < carried_; ++i) EnterCarried(i);
    body_.scope().LowerNodes(body_.source());

    for (int i = 0; i < node_.output_count(); ++i) {
      if (i < carried_) {
        for (const Value* value : Packed(body_.scope(), body_.Result(i + 1), Inner(i).shape())) {
          pieces_[i].push_back(Give(carried_results_, value));
        }
      } else if (node_.IsOutputUsed(i)) {
        Stack(i, iteration);
      }
    }
    std::optional<Slot> overflow;
    if (body_.scope().overflow() != nullptr) {
      Builder& b = body_.builder();
      overflow = Give(carried_results_,
                      b.Add(Op::kOr, {Carry("overflow", Zero(b, DType::kBool)), body_.Overflow()}));
    }
    body_.AddOutput(body_.Result(0).value);
    for (const Value* value : carried_results_) body_.AddOutput(value);
    for (const Value* value : stacked_results_) body_.AddOutput(value);
    const Graph* body = body_.Finish();
    const Node& rebuilt =
        *Rebuild(scope_, node_, inputs_, {{"body", body}}, body->outputs.size() - 1);
    for (const auto& [output, slots] : pieces_) {
      Require(node_.output(output) != nullptr);
      auto next = slots.begin();
      BindUnpacked(scope_, *node_.output(output), [&] { return OutputAt(rebuilt, *next++); });
    }
    if (overflow) scope_.AddOverflow(OutputAt(rebuilt, *overflow));
  }

 private:
  // A place among the carried results, or among the stacked ones.
  using Slot = std::pair<const Values*, size_t>;

  static Slot Give(Values& results, const Value* value) {
    results.push_back(value);
    return {&results, results.size() - 1};
  }

  const Value* OutputAt(const Node& rebuilt, Slot slot) const {
    return rebuilt.output(slot.second +
                          (slot.first == &stacked_results_ ? carried_results_.size() : 0));
  }

  const Value& Inner(int carried) const { return *body_.source().inputs[carried + 2].value; }

  const Value* Carry(const std::string& name, const Value* initial) {
    inputs_.push_back(initial);
    return body_.AddInput(name, initial->type(), DimsOf(initial));
  }

  void EnterCarried(int i) {
    const Value& inner = Inner(i);
    const Values packed =
        Packed(scope_, scope_.Lowered(node_.input(i + 2)), ShapeAtBoundary(inner));
    Values entered;
    for (const Value* initial : packed) entered.push_back(Carry(inner.name, initial));
    size_t next = 0;
    BindUnpacked(body_.scope(), inner, [&] { return entered[next++]; });
  }

  // Every iteration must give a row of the same shape, so the counts of the last are those of all.
  void Stack(int output, const Value* iteration) {
    const Shape& shape = ShapeAtBoundary(*node_.output(output));
    const Values packed =
        Packed(body_.scope(), body_.Result(output + 1), std::span(shape).subspan(1));
    if (shape[0].is_constant()) {
      pieces_[output].push_back(Give(stacked_results_, packed[0]));
    } else {
      CarryBuffer(output, packed[0], iteration);
    }
    const auto* count = packed.begin();
    for (const Dim extent : std::span(shape).subspan(1)) {
      if (extent.is_constant()) continue;
      const Symbol* symbol = extent.AsSymbol();
      const bool is_own = symbol != nullptr && symbol->value == node_.output(output)->id;
      Carry("count", is_own ? scope_.builder().Int(0) : scope_.Compact(extent)->Count());
      pieces_[output].push_back(Give(carried_results_, *++count));
    }
  }

  void CarryBuffer(int output, const Value* row, const Value* iteration) {
    Builder& b = body_.builder();
    const Value& original = *node_.output(output);
    Ints dims = DimsOf(row);
    dims.insert(dims.begin(), scope_.Bound(original.dim(0)));
    const Value* buffer =
        Carry(original.name, Expanded(scope_.builder(), Zero(b, original.type()), dims));
    Carry("count", b.Int(0));
    const Value* number = AsScalar(b, iteration);
    const Value* place = b.Reshape(b.Min(number, b.Int(dims[0] - 1)), {1, 1});
    const Value* written = b.Add(Op::kScatterND, {buffer, place, b.Unsqueeze(row, {0})});
    const Value* count = Plus(b, number, b.Int(1));
    if (scope_.lowering().limits.Affect(original.dim(0))) {
      written = b.Where(b.Add(Op::kGreater, {count, b.Int(dims[0])}), buffer, written);
      count = body_.scope().Limited(count, dims[0]);
    }
    pieces_[output] = {Give(carried_results_, written), Give(carried_results_, count)};
  }

  Scope& scope_;
  const Node& node_;
  Subgraph body_;
  int carried_;
  Values inputs_;
  Values carried_results_;
  Values stacked_results_;
  std::map<int, std::vector<Slot>> pieces_;  // What BindUnpacked takes for each output.
};

// One with padding has become a Loop, unless that rule was skipped or the opset is too old.
void LowerScan(Scope& scope, const Node& node) {
  const auto plain = [](const Padded& x) {
    if (x.has_padding())
      throw Obstacle(
          "has a padded input or output, which needs --opset 11 and the rule scan-to-loop");
    return x.value;
  };
  Values inputs;
  for (const Value* input : node.inputs) inputs.push_back(plain(scope.Lowered(input)));
  Subgraph body(scope, node.Body("body"));
  for (int i = 0; i < std::ssize(body.source().inputs); ++i) body.CopyInput(i);
  body.scope().LowerNodes(body.source());
  for (int i = 0; i < std::ssize(body.source().outputs); ++i) body.AddOutput(plain(body.Result(i)));
  if (body.scope().overflow() != nullptr)
    throw Obstacle("cannot report that --max-rows is exceeded");
  const Node& rebuilt = *Rebuild(
      scope, node, inputs, With(node.attributes, {"body", body.Finish()}), node.outputs.size());
  for (int i = 0; i < node.output_count(); ++i)
    scope.Bind(node.output(i), Padded::Plain(rebuilt.output(i)));
}

}  // namespace

void LowerControlFlow(Scope& scope, const Node& node) {
  if (node.op == Op::kIf) return LowerIf(scope, node);
  if (node.op == Op::kLoop) return LoopLowering(scope, node).Run();
  if (node.op == Op::kScan) return LowerScan(scope, node);
  throw Obstacle("has a subgraph, and no padding rule");
}

}  // namespace onnxfold
