// A Loop takes (trips, condition, carried...) and gives (carried..., stacked...). Its body takes
// (iteration, condition, carried...) and gives (condition, carried..., stacked...).
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "ir/removal.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/rewrite/match.h"
#include "onnxfold/target.h"
#include "ops/operands.h"
#include "passes/cleanup/cleanup.h"
#include "rewrite/availability.h"

namespace onnxfold {
namespace {

// Bounds the work of finding out that unrolling does not pay.
constexpr int64_t kMostUnrolledNodes = 1024;

// For a target without Loop, any number that it may still compile is worth it.
constexpr int64_t kMostNodesForTarget = 100'000;

int CarriedCount(const Node& loop) {
  const int carried = std::max(loop.input_count() - 2, 0);
  const Graph& body = loop.Body("body");
  Require(std::ssize(body.inputs) == carried + 2 && loop.output_count() >= carried &&
          std::ssize(body.outputs) == loop.output_count() + 1 &&
          std::ranges::count(loop.inputs.end() - carried, loop.inputs.end(), nullptr) == 0);
  return carried;
}

// Copies the body's nodes, and returns its results.
Values CopyIteration(const Graph& body, const std::vector<const Node*>& nodes, int64_t iteration,
                     const Values& carried, Patch& patch) {
  absl::flat_hash_map<const Value*, const Value*> copies;
  for (const Graph::Input& input : body.inputs) {
    const Value& value = *input.value;
    const int64_t number = value.index == 0 ? iteration : 1;
    copies[&value] =
        value.index >= 2
            ? carried[value.index - 2]
            : patch.Constant(Tensor::FromInts(value.type(), Ints(value.rank(), 1), {&number, 1}));
  }
  const auto copied = [&](Values values) {
    for (const Value*& value : values) {
      if (const auto found = copies.find(value); found != copies.end()) value = found->second;
    }
    return values;
  };
  for (const Node* node : nodes) {
    const Values inputs = copied(node->inputs);
    const Values& outputs = node->op == Op::kIdentity ? inputs : patch.Clone(*node, inputs).outputs;
    for (int i = 0; i < node->output_count(); ++i) copies[node->output(i)] = outputs[i];
  }
  return copied(body.results());
}

// Those that will not fold.
int64_t LastingNodes(const Patch& patch) {
  return std::ranges::count_if(patch.nodes(), [](const Node* node) {
    return node->output() == nullptr || node->output()->tensor() == nullptr;
  });
}

Outcome Unroll(const Node& loop, Patch& patch) {
  const int count = CarriedCount(loop);
  const std::optional<int64_t> trips = ConstantTrips(loop);
  if (!trips) return NoMatch();
  const Graph& body = loop.Body("body");
  const std::vector<const Node*> nodes = SortedNodes(body);
  const bool is_copyable =
      body.opaque_initializers.empty() && !MayBeRandom(loop) &&
      std::ranges::all_of(nodes, [](const Node* node) { return node->Subgraphs().empty(); });
  if (*trips > 0 && !is_copyable) return patch.Refuse("its body has subgraphs, or may be random");
  const Target* target = patch.model().target;
  const bool must_go = target != nullptr && !target->falls_back && !target->Has("Loop");
  const int64_t most_lasting = must_go ? kMostNodesForTarget : std::ssize(nodes) + 1;
  if (*trips >
      std::max<int64_t>(
          (must_go ? kMostNodesForTarget : kMostUnrolledNodes) / (std::ssize(nodes) + 1), 1)) {
    return patch.Refuse("unrolling would add nodes");
  }
  Values carried(loop.inputs.end() - count, loop.inputs.end());
  std::vector<Values> rows(loop.output_count());
  for (int64_t iteration = 0; iteration < *trips; ++iteration) {
    const Values results = CopyIteration(body, nodes, iteration, carried, patch);
    std::copy_n(results.begin() + 1, count, carried.begin());
    for (int i = count; i < loop.output_count(); ++i) {
      if (loop.IsOutputUsed(i)) rows[i].push_back(patch.Unsqueeze(results[i + 1], {0}));
    }
    if (!must_go && LastingNodes(patch) > most_lasting)
      return patch.Refuse("unrolling would add nodes");
  }
  for (int i = 0; i < loop.output_count(); ++i) {
    if (!loop.IsOutputUsed(i)) continue;
    if (i >= count && *trips == 0) return patch.Refuse("runtimes differ on the shape of no rows");
    patch.Replace(loop.output(i), i < count ? carried[i] : patch.Concat(rows[i], 0));
  }
  if (LastingNodes(patch) > most_lasting) return patch.Refuse("unrolling would add nodes");
  return Outcome::kProposed;
}

// The body's input must have no uses once its result is gone.
void RemoveCarried(Model& model, const Node& loop, int index) {
  const Graph& body = loop.Body("body");
  const Value* input = body.inputs[index + 2].value;
  RemoveInput(model, loop, index + 2);
  RemoveOutput(model, loop, index);
  RemoveOutput(model, body, index + 1);
  RemoveInputs(model, body, [&](const Graph::Input& each) { return each.value == input; });
}

Outcome DropUnusedOutput(const Node& loop, Patch& patch) {
  const int count = CarriedCount(loop);
  const Graph& body = loop.Body("body");
  for (int i = loop.output_count() - 1; i >= 0 && loop.output_count() > 1; --i) {
    if (loop.IsOutputUsed(i)) continue;
    if (i >= count) {
      return patch.Amend([&loop, &body, i](Model& model) {
        RemoveOutput(model, loop, i);
        RemoveOutput(model, body, i + 1);
      });
    }
    // Before opset 11 a Loop has to carry something.
    if (body.inputs[i + 2].value->uses.empty() && (count > 1 || loop.opset >= 11)) {
      return patch.Amend([&loop, i](Model& model) { RemoveCarried(model, loop, i); });
    }
  }
  return NoMatch();
}

// The SequenceInsert by which each iteration appends to a carried sequence that starts empty.
const Node* AppendTo(const Value& sequence) {
  const Node* loop = sequence.ProducedBy(Op::kLoop);
  if (loop == nullptr || sequence.index >= CarriedCount(*loop) ||
      !loop->input(sequence.index + 2)->ProducedBy(Op::kSequenceEmpty)) {
    return nullptr;
  }
  const Graph& body = loop->Body("body");
  const Node* append = body.results()[sequence.index + 1]->ProducedBy(Op::kSequenceInsert);
  const bool only_appends = append != nullptr && append->input(2) == nullptr &&
                            append == OnlyUser(body.inputs[sequence.index + 2].value) &&
                            append->output()->has_one_use();
  return only_appends ? append : nullptr;
}

// Without any iteration the original fails, since an empty sequence cannot be concatenated.
Outcome StackInLoop(const Node& concat, Patch& patch) {
  const Value& sequence = *concat.input(0);
  const Node* append = AppendTo(sequence);
  if (append == nullptr || !concat.Flag("new_axis") || !sequence.has_one_use()) return NoMatch();
  const Value* row = append->input(1);
  const int axis = NormalizeAxis(concat.Int("axis", 0), row->rank() + 1);
  if (!HasKernel(Op::kTranspose, row->type(), patch.opset()) || row->type() == DType::kUndefined) {
    return NoMatch();
  }
  return patch.Amend([&concat, &sequence, append, row, axis](Model& model) {
    const Node& loop = *sequence.producer;
    model.AddOutput(loop.Body("body"), {append->output()->name}, row);
    const Value* stacked = model.AddOutput(loop);
    Builder builder(model, *concat.graph, concat.position);
    model.ReplaceAllUses(*concat.output(),
                         builder.Transpose(stacked, MovingAxis(row->rank() + 1, 0, axis)));
    builder.Attach();
    model.Erase(concat);
    model.Erase(*append);
    RemoveCarried(model, loop, sequence.index);
  });
}

}  // namespace

std::optional<int64_t> ConstantTrips(const Node& loop) {
  const std::optional<Ints> starts = loop.input(1) != nullptr ? loop.input(1)->ints() : Ints{1};
  if (starts == Ints{0}) return 0;
  const std::optional<Ints> limit = loop.input(0) != nullptr ? loop.input(0)->ints() : std::nullopt;
  if (!limit || limit->size() != 1) return std::nullopt;
  if (limit->front() <= 0) return 0;
  const Graph& body = loop.Body("body");
  const Value* again = WithoutIdentity(body.results()[0]);
  const bool goes_on = again == body.inputs[1].value || again->ints() == Ints{1};
  return starts == Ints{1} && (goes_on || limit->front() == 1) ? std::optional(limit->front())
                                                               : std::nullopt;
}

Rule UnrollLoop() {
  return {"unroll-loop",
          "A Loop with a constant trip count is written out, where that takes no more nodes",
          {Op::kLoop},
          Unroll};
}

Rule DropUnusedLoopOutputs() {
  return {"trim-loop",
          "A Loop stops carrying or stacking a value that nothing reads",
          {Op::kLoop},
          DropUnusedOutput};
}

Rule SequenceToScanOutput() {
  return {"sequence-to-scan-output",
          "A sequence that a Loop fills and that is then stacked becomes a scan output of the Loop",
          {Op::kConcatFromSequence},
          StackInLoop};
}

}  // namespace onnxfold
