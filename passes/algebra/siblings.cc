// Layers that read the same input, such as attention's three projections, as one and a Split.
#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "passes/algebra/algebra.h"
#include "passes/algebra/layer.h"
#include "passes/algebra/weights.h"

namespace onnxfold {
namespace {

constexpr size_t kMostUses = 64;
// The merged weight is in memory as a whole while the model is saved.
constexpr int64_t kLargestWeight = int64_t{64} << 20;

int WeightAxis(const Node& node) { return node.op == Op::kConv || node.Flag("transB") ? 0 : 1; }

// Runtimes fuse an activation into the layer before it, and keep a chain of convolutions in a
// layout of their own. A Split would part them.
bool FusesWithUser(const Layer& layer) {
  return std::ranges::any_of(layer.output->uses, [&](const Use& use) {
    const OpInfo* info = InfoOf(*use.node);
    if (layer.node->op == Op::kConv) {
      return use.node->op != Op::kReturn && (info == nullptr || info->moved_inputs == 0);
    }
    return layer.bias != nullptr && info != nullptr && info->is_elementwise;
  });
}

std::optional<Layer> MergeableLayer(const Node& node) {
  std::optional<Layer> layer = LayerOf(node.output());
  if (!layer) return std::nullopt;
  if (const Node* user = OnlyUser(node.output()); user != nullptr && user->op == Op::kAdd) {
    const std::optional<Layer> biased = LayerOf(user->output());
    if (biased && user->graph == node.graph) layer = biased;
  }
  const Value* weight = layer->weight();
  const bool is_plain = weight->is_constant() && IsCheapToCopy(weight) && weight->size() != 0 &&
                        (node.op == Op::kConv || weight->rank() == 2) && node.Int("group", 1) == 1;
  const Value* bias = layer->bias;
  if (!is_plain || (bias != nullptr && (!bias->is_constant() || bias->rank() > 1)) ||
      FusesWithUser(*layer)) {
    return std::nullopt;
  }
  return layer;
}

bool AreAlike(const Node& a, const Node& b) {
  if (a.op != b.op || a.input(0) != b.input(0) || a.graph != b.graph) return false;
  if (a.op == Op::kConv) {
    const auto window = [](const Node& conv) {
      const Shape& shape = conv.input(1)->shape();
      return std::tuple(Shape(shape.begin() + 1, shape.end()), conv.IntList("strides"),
                        conv.IntList("pads"), conv.IntList("dilations"),
                        conv.String("auto_pad", "NOTSET"));
    };
    return b.input(1)->is_constant() && window(a) == window(b);
  }
  return a.Flag("transA") == b.Flag("transA") && a.Flag("transB") == b.Flag("transB") &&
         a.Float("alpha", 1) == b.Float("alpha", 1);
}

std::vector<Layer> SiblingsOf(const Node& node) {
  std::vector<Layer> siblings;
  for (const Node* user : UsersOf(node.input(0))) {
    const std::optional<Layer> layer = AreAlike(node, *user) ? MergeableLayer(*user) : std::nullopt;
    if (layer) siblings.push_back(*layer);
  }
  return siblings;
}

int NodesSaved(const std::vector<Layer>& siblings) {
  const auto adds = std::ranges::count_if(
      siblings, [](const Layer& layer) { return layer.output != layer.node->output(); });
  return static_cast<int>(std::ssize(siblings) - 2 + std::max<int64_t>(adds - 1, 0));
}

Outcome MergeSiblings(const Node& node, Patch& patch) {
  const size_t uses = node.input(0)->uses.size();
  if (uses < 2 || uses > kMostUses || !MergeableLayer(node)) return NoMatch();
  const std::vector<Layer> siblings = SiblingsOf(node);
  if (siblings.size() < 2) return NoMatch();
  if (NodesSaved(siblings) <= 0)
    return patch.Refuse("the Split would take the place of the node saved");

  std::vector<Tensor> weights;
  std::vector<double> biases;
  Ints sizes;
  for (const Layer& layer : siblings) {
    weights.push_back(*layer.weight()->tensor());
    std::ranges::copy(layer.Biases(), std::back_inserter(biases));
    sizes.push_back(layer.channels());
  }
  const Tensor weight = ConcatWeights(std::move(weights), WeightAxis(node));
  if (weight.byte_size() > kLargestWeight) return patch.Refuse("the merged weight would be large");
  const Value* bias = nullptr;
  if (std::ranges::any_of(siblings, &Layer::bias)) {
    bias = patch.Constant(Tensor::FromDoubles(weight.type(), {std::ssize(biases)}, biases));
  }
  const Layer& first = siblings.front();
  const Node& split = patch.AddNode(
      Op::kSplit, {first.Rebuild(patch.Constant(weight), bias, patch), patch.IntList(sizes)},
      {{"axis", first.axis}}, static_cast<int>(sizes.size()));
  for (size_t i = 0; i < siblings.size(); ++i) patch.Replace(siblings[i].output, split.output(i));
  return Outcome::kProposed;
}

}  // namespace

Rules SiblingRules() {
  return {{"merge-sibling-layers",
           "MatMuls, Gemms or Convs of one input become one and a Split, where that is fewer nodes",
           {Op::kConv, Op::kGemm, Op::kMatMul},
           MergeSiblings}};
}

}  // namespace onnxfold
