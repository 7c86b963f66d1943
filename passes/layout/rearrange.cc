// Several nodes that together only move the blocks of one tensor about, as one Gather.
//
// They see their tensors as [outer][positions][block] and touch only the positions. Running them on
// a tensor that holds 0, 1, 2, ... there gives the Gather's indices.
#include <algorithm>
#include <numeric>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "onnxfold/rewrite/match.h"
#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"
#include "passes/shapes/targets.h"
#include "shape/evaluate.h"

namespace onnxfold {
namespace {

constexpr size_t kMostNodes = 24;
constexpr int64_t kMostPositions = 16384;

// How many elements lie outside and inside the axes that some nodes touch.
struct Frame {
  Dim outer;
  Dim block;
};

std::span<const Value* const> MovedInputs(const Node& node) {
  return std::span(node.inputs).first(node.op == Op::kConcat ? node.inputs.size() : 1);
}

bool IsFixedMove(const Node& node) {
  if (node.output() == nullptr || !node.output()->has_rank() || !node.input(0)->has_rank()) {
    return false;
  }
  if (IsReshaping(node.op) || node.op == Op::kTranspose) return true;
  if (node.op == Op::kConcat) return node.inputs.size() <= kMostNodes;
  return (node.op == Op::kSlice || node.op == Op::kSplit || node.op == Op::kGather) &&
         std::ranges::all_of(std::span(node.inputs).subspan(1), [](const Value* operand) {
           return operand == nullptr || operand->is_constant();
         });
}

std::vector<int> TouchedAxes(const Node& node) {
  std::vector<int> axes;
  if (node.op == Op::kTranspose) {
    const std::vector<int> permutation = PermutationOf(node);
    for (int axis = 0; axis < std::ssize(permutation); ++axis) {
      if (permutation[axis] != axis) axes.push_back(axis);
    }
  } else if (node.op == Op::kSlice) {
    const std::optional<std::vector<Builder::Cut>> cuts = ConstantCuts(node);
    for (const Builder::Cut& cut : cuts.value()) axes.push_back(cut.axis);
  } else {
    axes.push_back(AxisOf(node));
  }
  Require(!axes.empty());
  return axes;
}

Dim CommonFactor(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return std::gcd(a.constant(), b.constant());
  if (ExactDiv(a, b)) return b;
  return ExactDiv(b, a) ? a : 1;
}

Frame FrameOf(const Node& node) {
  const auto [first, last] = std::ranges::minmax(TouchedAxes(node));
  const std::span<const Dim> shape = node.input(0)->shape();
  // A Concat of equal pieces moves each as a whole.
  const bool moves_wholes =
      node.op == Op::kConcat &&
      std::ranges::all_of(node.inputs, [&](auto* x) { return HaveSameShape(x, node.input(0)); });
  return {Product(shape.first(first)), Product(shape.subspan(moves_wholes ? last : last + 1))};
}

// Takes `factor` out of the dims, starting with the first. False if it does not go evenly.
bool DivideOut(Dim factor, auto&& dims) {
  for (Dim& dim : dims) {
    const Dim common = CommonFactor(factor, dim);
    if (common != factor && common != dim) return false;
    factor = *ExactDiv(factor, common);
    dim = *ExactDiv(dim, common);
  }
  return factor == 1;
}

// The dims of a value for one outer index and blocks of one element.
std::optional<Ints> PositionDims(const Value& value, const Frame& frame) {
  Shape shape = value.shape();
  if (std::ranges::count(shape, 0) > 0 || !DivideOut(frame.outer, shape) ||
      !DivideOut(frame.block, std::views::reverse(shape))) {
    return std::nullopt;
  }
  std::optional<Ints> dims = ConstantDims(shape);
  return dims && ElementCount(*dims) <= kMostPositions ? dims : std::nullopt;
}

// Nodes, users first, that compute `nodes[0]` from `source` alone and are needed for nothing else.
struct Chain {
  std::vector<const Node*> nodes;
  const Value* source;

  int64_t Count(Op op) const { return std::ranges::count(nodes, op, &Node::op); }
  int64_t copies() const {
    return std::ranges::count(nodes, false, [](auto* node) { return IsReshaping(node->op); });
  }
};

// Shortest first.
std::vector<Chain> ChainsEndingAt(const Node& root) {
  std::vector<Chain> chains;
  std::vector<const Node*> nodes;
  std::vector<const Value*> open;
  const auto is_inside = [&](const Value* value) {
    return value == nullptr || std::ranges::all_of(value->uses, [&](const Use& use) {
             return std::ranges::count(nodes, use.node) > 0;
           });
  };
  for (const Node* next = &root; next != nullptr && nodes.size() < kMostNodes;) {
    nodes.push_back(next);
    std::erase_if(open, [&](const Value* value) { return value->producer == next; });
    for (const Value* input : MovedInputs(*next)) {
      if (std::ranges::count(open, input) == 0) open.push_back(input);
    }
    if (open.size() == 1 && nodes.size() > 1) chains.push_back({nodes, open[0]});
    const auto found = std::ranges::find_if(open, [&](const Value* value) {
      return value->graph == root.graph && value->producer != nullptr &&
             IsFixedMove(*value->producer) &&
             std::ranges::all_of(value->producer->outputs, is_inside);
    });
    next = found != open.end() ? (*found)->producer : nullptr;
  }
  return chains;
}

Frame FrameOf(const Chain& chain) {
  Frame frame = FrameOf(*chain.nodes[0]);
  for (const Node* node : chain.nodes) {
    if (IsReshaping(node->op)) continue;
    const Frame own = FrameOf(*node);
    frame = {CommonFactor(frame.outer, own.outer), CommonFactor(frame.block, own.block)};
  }
  return frame;
}

// For each position of the result, the position of the source that it comes from.
std::optional<Tensor> Trace(const Chain& chain, const Frame& frame, Model& model) {
  const std::optional<Ints> source_dims = PositionDims(*chain.source, frame);
  if (!source_dims) return std::nullopt;
  Ints positions(ElementCount(*source_dims));
  std::iota(positions.begin(), positions.end(), 0);
  absl::flat_hash_map<const Value*, Tensor> traced = {
      {chain.source, Tensor::FromInts(DType::kInt64, *source_dims, positions)}};
  Builder scratch(model, *chain.nodes[0]->graph, 0);
  for (const Node* node : std::views::reverse(chain.nodes)) {
    if (IsReshaping(node->op)) {
      const std::optional<Ints> dims = PositionDims(*node->output(), frame);
      if (!dims) return std::nullopt;
      Tensor reshaped = traced.at(node->input(0)).Reshaped(*dims);
      traced[node->output()] = std::move(reshaped);
      continue;
    }
    Values inputs = node->inputs;
    for (size_t i = 0; i < MovedInputs(*node).size(); ++i) {
      inputs[i] = scratch.Constant(traced.at(inputs[i]));
    }
    const Node& twin = scratch.Clone(*node, inputs);
    std::vector<Facts> facts;
    for (int i = 0; i < node->output_count(); ++i) {
      const std::optional<Ints> dims =
          node->output(i) != nullptr ? PositionDims(*node->output(i), frame) : std::nullopt;
      if (!dims || twin.output(i)->static_shape() != dims) return std::nullopt;
      facts.push_back(twin.output(i)->facts);
    }
    const std::optional<std::vector<Tensor>> results = Evaluate(model, twin, facts);
    if (!results) return std::nullopt;
    for (int i = 0; i < node->output_count(); ++i) traced[node->output(i)] = (*results)[i];
  }
  return traced.at(chain.nodes[0]->output());
}

bool IsIdentity(const Tensor& positions) {
  const Ints elements = positions.ToInts();
  return std::ranges::equal(elements, std::views::iota(int64_t{0}, positions.size()));
}

// Gathers straight into the shape of `result` where the frame's borders fall between its axes.
const Value* BuildGather(const Chain& chain, const Frame& frame, const Tensor& positions,
                         Patch& patch) {
  const Value* result = chain.nodes[0]->output();
  const std::span<const Dim> shape = result->shape();
  size_t lead = 0;
  while (lead < shape.size() && positions.dims()[lead] == 1) ++lead;
  size_t trail = shape.size();
  while (trail > lead && positions.dims()[trail - 1] == 1) --trail;
  const bool is_aligned =
      Product(shape.first(lead)) == frame.outer && Product(shape.subspan(trail)) == frame.block;
  const Dim count = ElementCount(*PositionDims(*chain.source, frame));
  Shape flat = {frame.outer, count, frame.block};
  Ints index_dims = {positions.size()};
  if (is_aligned) {
    flat.assign(shape.begin(), shape.begin() + lead);
    flat.push_back(count);
    flat.insert(flat.end(), shape.begin() + trail, shape.end());
    index_dims.assign(positions.dims().begin() + lead, positions.dims().begin() + trail);
  }
  const Value* source = ReshapeTo(patch, chain.source, flat);
  if (source == nullptr) return nullptr;
  const Value* indices = patch.Constant(positions.Reshaped(index_dims));
  return ReshapeTo(patch, patch.Gather(source, indices, is_aligned ? static_cast<int>(lead) : 1),
                   result->shape());
}

bool HasIndexList(const Node* node) {
  return node->op == Op::kGather && node->input(1)->size() != 1;
}

bool IsFastEnough(const Chain& chain, const Frame& frame, int64_t blocks) {
  return IsGatherFast(frame.outer * blocks, frame.block) ||
         std::ranges::any_of(chain.nodes, [&](const Node* node) {
           return HasIndexList(node) &&
                  ProvablyLessEqual(blocks * frame.outer * frame.block, node->output()->size()) &&
                  FrameOf(*node).block == frame.block;
         });
}

Outcome Replace(const Chain& chain, Patch& patch) {
  const Node& root = *chain.nodes[0];
  // Slices and Transposes alone are regular, which runtimes make use of and a list would hide.
  if (chain.copies() < 2 || (chain.Count(Op::kConcat) == 0 && chain.Count(Op::kGather) == 0) ||
      (chain.Count(Op::kConcat) == 0 && chain.Count(Op::kTranspose) > 0 &&
       std::ranges::none_of(chain.nodes, HasIndexList))) {
    return NoMatch();
  }
  const Frame frame = FrameOf(chain);
  const std::optional<Ints> dims = PositionDims(*root.output(), frame);
  if (!dims) return NoMatch();
  const bool may_be_identity = chain.source->size() == root.output()->size();
  const bool is_fast_enough = IsFastEnough(chain, frame, ElementCount(*dims));
  const std::optional<Tensor> positions =
      may_be_identity || is_fast_enough ? Trace(chain, frame, patch.model()) : std::nullopt;
  if (positions && may_be_identity && IsIdentity(*positions)) {
    const Value* reshaped = ReshapeTo(patch, chain.source, root.output()->shape());
    return reshaped != nullptr ? patch.Replace(root, reshaped) : NoMatch();
  }
  if (!is_fast_enough) return patch.Refuse("a Gather of such small blocks would be slower");
  const size_t nodes_before = patch.nodes().size();
  const Value* gathered = positions ? BuildGather(chain, frame, *positions, patch) : nullptr;
  const size_t added = patch.nodes().size() - nodes_before;
  // Two lists make one that is no harder to follow, and save a copy.
  const bool joins_lists = std::ranges::count_if(chain.nodes, HasIndexList) > 1;
  if (gathered == nullptr || added >= chain.nodes.size() + (joins_lists ? 1 : 0)) return NoMatch();
  return patch.Replace(root, gathered);
}

Outcome Rearrange(const Node& root, Patch& patch) {
  if (!IsFixedMove(root)) return NoMatch();
  const std::vector<Chain> chains = ChainsEndingAt(root);
  Outcome outcome = NoMatch();
  for (const Chain& chain : std::views::reverse(chains)) {
    const Outcome own = Replace(chain, patch);
    if (own == Outcome::kProposed) return own;
    if (own == Outcome::kRefused) outcome = own;
  }
  return outcome;
}

}  // namespace

Rule RearrangeOnce() {
  return {"rearrange-once",
          "Nodes that together only reorder one tensor, such as a roll, become one Gather",
          {Op::kConcat, Op::kGather, Op::kSlice, Op::kTranspose},
          Rearrange};
}

}  // namespace onnxfold
