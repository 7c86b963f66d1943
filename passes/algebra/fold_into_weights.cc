// Arithmetic on each channel, taken into the layer before it or after it.
#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "ops/strided.h"
#include "passes/algebra/algebra.h"
#include "passes/algebra/layer.h"
#include "passes/algebra/reassociation.h"
#include "passes/algebra/weights.h"

namespace onnxfold {
namespace {

// Whether the layer's bias is, or would be, an Add of its own.
bool LacksBiasInput(const Layer& layer) {
  return layer.bias == nullptr &&
         (layer.node->op == Op::kMatMul || layer.node->op == Op::kRMSNormalization);
}

Outcome FoldIntoPrevious(const Node& node, Patch& patch) {
  const Value* x = MappedInput(node);
  const std::optional<Layer> layer = x != nullptr ? LayerOf(x) : std::nullopt;
  const std::optional<ChannelMap> map = layer ? ChannelMapOf(node, layer->axis) : std::nullopt;
  if (!map || layer->node->graph != node.graph) return NoMatch();
  // A new Add in place of the node gains nothing, unless the node is dearer than an Add.
  if (LacksBiasInput(*layer) && map->shifts() && node.op != Op::kBatchNormalization) {
    return NoMatch();
  }
  if (!x->has_one_use())
    return patch.Refuse("the result of the %s has other uses", layer->node->type);
  if (map->scales() && MayFeedStepFunction(node.output())) return RefuseForLastDigit(patch);
  return ReplaceByMappedLayer(node.output(), *layer, *map, patch);
}

Factors InputFactors(const Node& node, const std::vector<double>& scale) {
  const Ints& dims = node.input(1)->tensor()->dims();
  Require(dims.size() >= 2);
  if (node.op == Op::kConvTranspose) return {scale, SizeBetween(dims, 1, dims.size())};
  if (node.op != Op::kConv) return {scale, node.Flag("transB") ? 1 : dims.back()};
  // Its weight is [outputs, inputs of one group, ...].
  Factors factors{{}, SizeBetween(dims, 2, dims.size())};
  const int64_t groups = node.Int("group", 1);
  Require(groups > 0 && dims[0] % groups == 0 && groups * dims[1] == std::ssize(scale));
  if (groups == 1) return {scale, factors.run};
  for (int64_t output = 0; output < dims[0]; ++output) {
    const auto group = scale.begin() + output / (dims[0] / groups) * dims[1];
    factors.values.insert(factors.values.end(), group, group + dims[1]);
  }
  return factors;
}

int InputChannelAxis(const Node& node) {
  if (node.op == Op::kMatMul) return node.input(0)->rank() - 1;
  return node.Flag("transA") ? 0 : 1;
}

Outcome ScaleInputs(const Node& node, const Value* x, const ChannelMap& map, Patch& patch) {
  const Value* weight = node.input(1);
  if (map.shifts() || !weight->is_constant()) return NoMatch();
  if (!IsCheapToCopy(weight)) return patch.Refuse("other nodes share the weights");
  const auto scaled = ScaleWeight(*weight->tensor(), InputFactors(node, map.scale));
  if (!scaled) return patch.Refuse("the weights would leave the range of their type");
  Values inputs = node.inputs;
  inputs[0] = x;
  inputs[1] = patch.Constant(*scaled);
  return patch.Replace(node, patch.Clone(node, inputs));
}

// scale * (a * x + b - mean) is (scale * a) * (x - (mean - b) / a).
Outcome MapIntoBatchNorm(const Node& norm, const Value* x, ChannelMap map, Patch& patch) {
  if (!ChannelMapOf(norm, 1)) return NoMatch();
  const std::vector<double> scale = norm.input(1)->tensor()->ToDoubles();
  const std::vector<double> mean = norm.input(3)->tensor()->ToDoubles();
  Require(scale.size() == map.scale.size() && mean.size() == scale.size());
  for (size_t c = 0; c < scale.size(); ++c) {
    map.shift[c] = (mean[c] - map.shift[c]) / map.scale[c];
    map.scale[c] *= scale[c];
  }
  const auto new_scale = EncodeFinite(norm.input(1)->type(), {std::ssize(scale)}, map.scale);
  const auto new_mean = EncodeFinite(norm.input(3)->type(), {std::ssize(mean)}, map.shift);
  if (!new_scale || !new_mean || BitsOf(x->type()) == 16) {
    return patch.Refuse("the parameters might leave the range of their type");
  }
  return patch.Replace(norm, patch.Clone(norm, {x, patch.Constant(*new_scale), norm.input(2),
                                                patch.Constant(*new_mean), norm.input(4)}));
}

Outcome FoldIntoNext(const Node& node, Patch& patch) {
  const Value* input = node.input(0);
  if (input->producer == nullptr || !input->has_one_use() || !IsFloat(input->type())) {
    return NoMatch();
  }
  const Value* x = MappedInput(*input->producer);
  if (x == nullptr || !x->has_rank()) return NoMatch();
  std::optional<ChannelMap> map = ChannelMapOf(*input->producer, InputChannelAxis(node));
  if (!map) return NoMatch();
  if (MayEndRuntimeFusion(x))
    return patch.Refuse("runtimes fuse the %s already", input->producer->type);
  if (MayFeedStepFunction(node.output())) return RefuseForLastDigit(patch);
  return node.op == Op::kBatchNormalization ? MapIntoBatchNorm(node, x, *std::move(map), patch)
                                            : ScaleInputs(node, x, *map, patch);
}

Outcome RemoveZeroBias(const Node& node, Patch& patch) {
  if (SplatOf(node.input(2)) != 0) return NoMatch();
  return patch.Replace(node, patch.Clone(node, {node.input(0), node.input(1)}));
}

}  // namespace

Rules WeightRules() {
  return {
      {"fold-into-previous-layer",
       "A BatchNormalization, or arithmetic with a constant for each channel, goes into the "
       "weights "
       "and bias of the Conv, Gemm, MatMul or normalization before it",
       {Op::kAdd, Op::kBatchNormalization, Op::kDiv, Op::kMul, Op::kNeg, Op::kSub},
       FoldIntoPrevious},
      {"fold-into-next-layer",
       "A constant factor for each channel goes into the Conv, Gemm, MatMul or BatchNormalization "
       "after it",
       {Op::kBatchNormalization, Op::kConv, Op::kConvTranspose, Op::kGemm, Op::kMatMul},
       FoldIntoNext},
      {"remove-zero-bias",
       "A bias of zeros goes from a Conv, ConvTranspose or Gemm",
       {Op::kConv, Op::kConvTranspose, Op::kGemm},
       RemoveZeroBias},
  };
}

}  // namespace onnxfold
