// Plumbing is the nodes that compute with shapes. Inference knows what each of them holds, so it
// can be laid anew: in graph order, each operand that another node takes from it is built from what
// lies in front of that node, which rules out cycles. The new plumbing is taken only if it has
// fewer nodes, which rules out going round in circles.
#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "onnxfold/ir/walk.h"
#include "passes/shapes/shape_builder.h"
#include "passes/shapes/shapes.h"
#include "passes/shapes/targets.h"
#include "rewrite/availability.h"

namespace onnxfold {
namespace {

using NodeSet = absl::flat_hash_set<const Node*>;
using Standing = ExtentIndex::Standing;

// How far back the old nodes behind one operand are looked at.
constexpr int kDeepestLook = 32;

bool IsPlumbing(const Node* node) {
  return node != nullptr && node->op != Op::kIdentity && node->output() != nullptr &&
         node->output()->facts.contents && node->Subgraphs().empty();
}

// The writer adds such nodes. They are looked through, so that a second run plans the same.
bool NamesAnOutput(const Node* node) {
  return node != nullptr && node->op == Op::kIdentity && node->output()->has_one_use() &&
         node->output()->uses[0].node == node->graph->result;
}

// The uses of `graph`'s values by a node and by everything in its subgraphs.
void AppendOperands(const Node& node, const Graph& graph, std::vector<Use>& uses) {
  for (int i = 0; i < node.input_count(); ++i) {
    if (node.input(i) != nullptr && node.input(i)->graph == &graph) uses.push_back({&node, i});
  }
  for (const Graph* subgraph : node.Subgraphs()) {
    for (const Node* inner : subgraph->nodes) {
      if (inner->is_live) AppendOperands(*inner, graph, uses);
    }
    AppendOperands(*subgraph->result, graph, uses);
  }
}

std::vector<Use> OperandsOf(const Node& node) {
  std::vector<Use> uses;
  AppendOperands(node, *node.graph, uses);
  return uses;
}

// The nodes that the graph's results need, if each use leads to the node that `source` gives.
NodeSet Reach(const Graph& graph, absl::FunctionRef<const Node*(Use)> source) {
  NodeSet reached;
  for (std::vector<const Node*> pending = {graph.result}; !pending.empty();) {
    const std::vector<Use> operands = OperandsOf(*pending.back());
    pending.pop_back();
    for (const Use use : operands) {
      const Node* node = source(use);
      if (node != nullptr && node->graph == &graph && reached.insert(node).second) {
        pending.push_back(node);
      }
    }
  }
  return reached;
}

const Node* ProducerAt(Use use) { return use.node->input(use.index)->producer; }

Standing StandingOf(const Value& tensor) {
  const auto measures = [](const Use& use) {
    return use.node->op == Op::kShape || use.node->op == Op::kSize;
  };
  if (tensor.producer == nullptr || std::ranges::any_of(tensor.uses, measures)) {
    return Standing::kMeasured;
  }
  return tensor.has_one_use() ? Standing::kPrivate : Standing::kShared;
}

// Whether the tensor is the first to have an extent that nothing else can tell.
bool RevealsAnExtent(const Value& tensor) {
  return tensor.has_rank() && std::ranges::any_of(tensor.shape(), [&](Dim extent) {
           const Symbol* symbol = extent.AsSymbol();
           return symbol != nullptr &&
                  (symbol->value == tensor.id || tensor.ProducedBy(Op::kNonZero));
         });
}

class Plumber {
 public:
  explicit Plumber(Patch& patch)
      : patch_(patch), graph_(patch.graph()), shapes_(patch), needed_(Reach(graph_, [](Use use) {
          return IsPlumbing(ProducerAt(use)) ? nullptr : ProducerAt(use);
        })) {}

  Outcome Run() {
    OfferSurroundings();
    for (const Node* node : SortedNodes(graph_)) {
      if (IsPlumbing(node) || NamesAnOutput(node)) continue;
      Serve(*node);
      for (const Value* output : node->outputs) {
        if (output == nullptr) continue;
        OfferElements(output);
        if (needed_.contains(node) || RevealsAnExtent(*output)) {
          shapes_.OfferExtents(output, StandingOf(*output));
        }
      }
    }
    Serve(*graph_.result);
    const size_t after =
        Reach(graph_, [&](Use use) {
          const auto found = chosen_.find({use.node, use.index});
          return found != chosen_.end() ? found->second->producer : ProducerAt(use);
        }).size();
    return after < Reach(graph_, ProducerAt).size() ? Outcome::kProposed : NoMatch();
  }

 private:
  void OfferSurroundings() {
    const auto offer = [&](const Value* value) {
      OfferElements(value);
      shapes_.OfferExtents(value, Standing::kMeasured);
    };
    for (const Graph* graph = &graph_; graph != nullptr; graph = graph->parent()) {
      for (const Graph::Input& input : graph->inputs) offer(input.value);
    }
    if (graph_.owner != nullptr) std::ranges::for_each(Captures(*graph_.owner), offer);
  }

  void OfferElements(const Value* value) {
    if (const auto list = DimList::Of(*value, patch_.dims())) shapes_.Offer(*list, value);
  }

  void Serve(const Node& node) {
    if (node.op != Op::kReturn) patch_.set_position(node.position);
    for (Use use : OperandsOf(node)) {
      if (use.node == graph_.result && NamesAnOutput(ProducerAt(use))) use = {ProducerAt(use), 0};
      if (!IsPlumbing(ProducerAt(use)) || ProducerAt(use)->graph != &graph_) continue;
      const Value* value = Provide(use.node->input(use.index), SpareListFor(use), 0);
      chosen_[{use.node, use.index}] = value;
      patch_.Rewire(use, value);
    }
  }

  std::optional<DimList> SpareListFor(Use use) {
    const Value& operand = *use.node->input(use.index);
    if (operand.type() != DType::kInt64 || operand.rank() != 1) return std::nullopt;
    try {
      std::optional<std::vector<Dim>> elements = SparestOperand(use, patch_.dims());
      return elements ? std::optional(DimList{*std::move(elements)}) : std::nullopt;
    } catch (const Undecidable&) {
      return std::nullopt;
    }
  }

  // A value that holds what `old` does, or else `spare`, by whichever way takes the fewest nodes.
  const Value* Provide(const Value* old, const std::optional<DimList>& spare, int depth) {
    if (old == nullptr || old->graph != &graph_ || !IsPlumbing(old->producer)) return old;
    const std::optional<DimList> exact = DimList::Of(*old, patch_.dims());
    for (const std::optional<DimList>& list : {spare, exact}) {
      if (const Value* found = list ? shapes_.Find(*list) : nullptr) return found;
    }
    std::optional<DimList> best;
    int least = CostOfKeeping(old) + 1;
    for (const std::optional<DimList>& list : {spare, exact != spare ? exact : std::nullopt}) {
      const std::optional<int> cost = list ? shapes_.CostOf(*list) : std::nullopt;
      if (cost && *cost < least) std::tie(best, least) = std::pair(list, *cost);
    }
    return best ? shapes_.Build(*best) : Keep(*old->producer, depth).output(old->index);
  }

  // The old node, on the new plumbing.
  const Node& Keep(const Node& node, int depth) {
    if (const auto found = kept_.find(&node); found != kept_.end()) return *found->second;
    Values inputs = node.inputs;
    if (depth < kDeepestLook && !WhyUnavailable(node, nullptr)) {
      for (const Value*& input : inputs) input = Provide(input, std::nullopt, depth + 1);
    }
    const Node& kept = inputs == node.inputs ? node : patch_.Clone(node, inputs);
    for (int i = 0; i < node.output_count(); ++i) {
      const auto list = node.output(i) ? DimList::Of(*node.output(i), patch_.dims()) : std::nullopt;
      if (list) shapes_.Offer(*list, kept.output(i));
    }
    kept_[&node] = &kept;
    return kept;
  }

  // The old nodes that would stay just for this value.
  int CostOfKeeping(const Value* old) {
    NodeSet counted;
    for (Values pending = {old}; !pending.empty() && counted.size() < kDeepestLook;) {
      const Value* value = pending.back();
      pending.pop_back();
      if (value == nullptr || value->graph != &graph_) continue;
      const Node* node = value->producer;
      if (node == nullptr || needed_.contains(node) || kept_.contains(node)) continue;
      const std::optional<DimList> list = DimList::Of(*value, patch_.dims());
      if ((list && shapes_.Find(*list) != nullptr) || !counted.insert(node).second) continue;
      pending.insert(pending.end(), node->inputs.begin(), node->inputs.end());
    }
    return static_cast<int>(counted.size());
  }

  Patch& patch_;
  const Graph& graph_;
  ShapeBuilder shapes_;
  NodeSet needed_;  // For their elements, and not just for their shapes.
  absl::flat_hash_map<const Node*, const Node*> kept_;
  absl::flat_hash_map<std::pair<const Node*, int>, const Value*> chosen_;
};

Outcome Replumb(const Node& result, Patch& patch) {
  const auto is_live_plumbing = [](const Node* node) { return node->is_live && IsPlumbing(node); };
  if (std::ranges::none_of(result.graph->nodes, is_live_plumbing)) return NoMatch();
  return Plumber(patch).Run();
}

}  // namespace

Rule ShareShapeArithmetic() {
  return {"share-shape-arithmetic",
          "Each distinct dim and shape is computed once, from the earliest tensor that has it",
          {Op::kReturn},
          Replumb};
}

}  // namespace onnxfold
