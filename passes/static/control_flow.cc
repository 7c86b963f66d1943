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

Ints BoundsOf(Scope& scope, const Value& original) {
  if (!original.has_rank()) throw Obstacle("gives a value that is not a tensor of a known rank");
  Ints dims;
  for (const Dim extent : original.shape()) dims.push_back(scope.Bound(extent));
  return dims;
}

// `x` with the dims `bounds`, then its count along each axis on which `original` is not static.
Values Packed(Scope& scope, Padded x, const Value& original, const Ints& bounds) {
  Builder& b = scope.builder();
  Values packed = {nullptr};
  for (int axis = 0; axis < original.rank(); ++axis) {
    if (!original.dim(axis).is_constant()) {
      const Value* count = CountAlong(b, x, axis);
      const int64_t most = x.axes[axis] != nullptr ? x.axes[axis]->bound() : x.size(axis);
      if (most > bounds[axis] && scope.lowering().limits.is_active()) {
        scope.AddOverflow(b.Add(Op::kGreater, {count, b.Int(bounds[axis])}));
        count = b.Min(count, b.Int(bounds[axis]));
      }
      packed.push_back(count);
    }
    x = MoveToPlain(b, x, axis, bounds[axis]);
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
      for (const Value* value :
           Packed(branch->scope(), result, *output, BoundsOf(scope, *output))) {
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

    body_.AddOutput(body_.Result(0).value);
    for (int i = 0; i < carried_; ++i) {
      for (const Value* value :
           Packed(body_.scope(), body_.Result(i + 1), Inner(i), BoundsOf(scope_, Inner(i)))) {
        body_.AddOutput(value);
      }
    }
    Values stacked;
    for (int i = carried_; i < node_.output_count(); ++i) {
      if (!node_.IsOutputUsed(i)) continue;
      const Padded row = body_.Result(i + 1);
      if (row.has_padding()) throw Obstacle("stacks a padded value, for which there is no rule");
      if (node_.output(i)->dim(0).is_constant()) {
        stacked.push_back(row.value);
      } else {
        CarryBuffer(*node_.output(i), row.value, iteration);
      }
    }
    const bool overflows = body_.scope().overflow() != nullptr;
    if (overflows) {
      Builder& b = body_.builder();
      body_.AddOutput(b.Add(Op::kOr, {Carry("overflow", Zero(b, DType::kBool)), body_.Overflow()}));
    }
    for (const Value* row : stacked) body_.AddOutput(row);
    const Graph* body = body_.Finish();
    BindOutputs(*Rebuild(scope_, node_, inputs_, {{"body", body}}, body->outputs.size() - 1),
                overflows);
  }

 private:
  const Value& Inner(int carried) const { return *body_.source().inputs[carried + 2].value; }

  const Value* Carry(const std::string& name, const Value* initial) {
    inputs_.push_back(initial);
    return body_.AddInput(name, initial->type(), DimsOf(initial));
  }

  void EnterCarried(int i) {
    const Value& inner = Inner(i);
    const Values packed =
        Packed(scope_, scope_.Lowered(node_.input(i + 2)), inner, BoundsOf(scope_, inner));
    Values entered;
    for (const Value* initial : packed) entered.push_back(Carry(inner.name, initial));
    size_t next = 0;
    BindUnpacked(body_.scope(), inner, [&] { return entered[next++]; });
  }

  void CarryBuffer(const Value& output, const Value* row, const Value* iteration) {
    Builder& b = body_.builder();
    const Ints dims = BoundsOf(scope_, output);
    const Value* buffer =
        Carry(output.name, Expanded(scope_.builder(), Zero(b, output.type()), dims));
    Carry("count", b.Int(0));
    const Value* number = b.Squeeze(iteration, AxesBetween(0, iteration->rank()));
    const Value* place = b.Reshape(b.Min(number, b.Int(dims[0] - 1)), {1, 1});
    const Value* written = b.Add(Op::kScatterND, {buffer, place, b.Unsqueeze(row, {0})});
    const Value* count = Plus(b, number, b.Int(1));
    if (scope_.lowering().limits.Affect(output.dim(0))) {
      const Value* is_beyond = b.Add(Op::kGreater, {count, b.Int(dims[0])});
      body_.scope().AddOverflow(is_beyond);
      written = b.Where(is_beyond, buffer, written);
      count = b.Min(count, b.Int(dims[0]));
    }
    body_.AddOutput(written);
    body_.AddOutput(count);
  }

  void BindOutputs(const Node& rebuilt, bool overflows) {
    int next = 0;
    const auto take = [&] { return rebuilt.output(next++); };
    for (int i = 0; i < node_.output_count(); ++i) {
      if (node_.output(i) == nullptr && i < carried_) throw Undecidable();
      if (i < carried_ || (node_.IsOutputUsed(i) && !node_.output(i)->dim(0).is_constant())) {
        BindUnpacked(scope_, *node_.output(i), take);
      }
    }
    if (overflows) scope_.AddOverflow(take());
    for (int i = carried_; i < node_.output_count(); ++i) {
      if (node_.IsOutputUsed(i) && node_.output(i)->dim(0).is_constant()) {
        scope_.Bind(node_.output(i), Padded::Plain(take()));
      }
    }
  }

  Scope& scope_;
  const Node& node_;
  Subgraph body_;
  int carried_;
  Values inputs_;
};

// Padding may arise within the body, but not cross its boundary.
void LowerScan(Scope& scope, const Node& node) {
  const auto plain = [](const Padded& x) {
    if (x.has_padding()) throw Obstacle("has no rule for a padded input or output");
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
