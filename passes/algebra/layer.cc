#include "passes/algebra/layer.h"

#include <algorithm>
#include <cmath>

#include "ops/strided.h"
#include "passes/algebra/constant_step.h"
#include "passes/algebra/reassociation.h"
#include "passes/algebra/weights.h"

namespace onnxfold {
namespace {

bool IsInference(const Node& norm) {
  return !norm.Flag("training_mode") && norm.Flag("spatial", true) &&
         std::ranges::count(norm.outputs, nullptr) == norm.output_count() - 1;
}

// Repeats a constant of one element.
std::vector<double> ForEachChannel(std::vector<double> values, int64_t channels) {
  if (values.size() == 1) values.resize(channels, values[0]);
  Require(std::ssize(values) == channels);
  return values;
}

std::optional<ChannelMap> MapOfBatchNorm(const Node& norm, int64_t channels) {
  std::vector<std::vector<double>> parameters;
  for (int i = 1; i <= 4; ++i) {
    if (!norm.input(i)->is_constant()) return std::nullopt;
    parameters.push_back(ForEachChannel(norm.input(i)->tensor()->ToDoubles(), channels));
  }
  const double epsilon = norm.Float("epsilon", 1e-5F);
  ChannelMap map(channels);
  for (int64_t c = 0; c < channels; ++c) {
    map.scale[c] = parameters[0][c] / std::sqrt(parameters[3][c] + epsilon);
    map.shift[c] = parameters[1][c] - parameters[2][c] * map.scale[c];
  }
  return map;
}

std::optional<int> ChannelAxis(const Node& node) {
  const int last = node.output()->rank() - 1;
  switch (node.op) {
    case Op::kBatchNormalization:
      return IsInference(node) && last >= 1 ? std::optional(1) : std::nullopt;
    case Op::kLayerNormalization:
    case Op::kRMSNormalization:
      return node.output()->Axis(node.Int("axis", -1)) == last &&
                     node.input(1)->facts.shape == Shape{node.output()->dim(last)}
                 ? std::optional(last)
                 : std::nullopt;
    case Op::kMatMul:
      return node.input(1)->has_rank() && node.input(1)->rank() >= 2 ? std::optional(last)
                                                                     : std::nullopt;
    case Op::kConv:
    case Op::kConvTranspose:
    case Op::kGemm:
    case Op::kInstanceNormalization:
      return 1;
    default:
      return std::nullopt;
  }
}

Factors OutputFactors(const Node& node, const std::vector<double>& scale) {
  const Ints& dims = node.input(1)->tensor()->dims();
  if (node.op == Op::kMatMul || (node.op == Op::kGemm && !node.Flag("transB"))) return {scale, 1};
  if (node.op != Op::kConvTranspose) return {scale, SizeBetween(dims, 1, dims.size())};
  // Its weight is [inputs, outputs of one group, ...].
  Factors factors{{}, SizeBetween(dims, 2, dims.size())};
  const int64_t groups = node.Int("group", 1);
  Require(groups > 0 && dims[0] % groups == 0 && groups * dims[1] == std::ssize(scale));
  for (int64_t input = 0; input < dims[0]; ++input) {
    const auto group = scale.begin() + input / (dims[0] / groups) * dims[1];
    factors.values.insert(factors.values.end(), group, group + dims[1]);
  }
  return factors;
}

}  // namespace

bool ChannelMap::scales() const { return std::ranges::count(scale, 1.0) != std::ssize(scale); }
bool ChannelMap::shifts() const { return std::ranges::count(shift, 0.0) != std::ssize(shift); }

bool IsPerChannel(const Value* operand, const Value* x, int axis) {
  if (!operand->is_constant() || operand->rank() > x->rank()) return false;
  const int64_t size = operand->tensor()->size();
  const int from_end = axis - x->rank();
  return size == 1 ||
         (-from_end <= operand->rank() && operand->dim(from_end) == size && x->dim(axis) == size);
}

const Value* MappedInput(const Node& node) {
  if (node.op == Op::kNeg || (node.op == Op::kBatchNormalization && IsInference(node))) {
    return node.input(0);
  }
  const std::optional<ConstantStep> step = ConstantStepOf(&node);
  return step ? step->x : nullptr;
}

std::optional<ChannelMap> ChannelMapOf(const Node& node, int axis) {
  const Value* x = MappedInput(node);
  if (x == nullptr || !x->dim(axis).is_constant() || x->dim(axis) == 0) return std::nullopt;
  const int64_t channels = x->dim(axis).constant();
  if (node.op == Op::kBatchNormalization) {
    return axis == 1 ? MapOfBatchNorm(node, channels) : std::nullopt;
  }
  ChannelMap map(channels);
  const std::optional<ConstantStep> step = ConstantStepOf(&node);
  if (!step || step->negates_x()) std::ranges::fill(map.scale, -1);
  if (!step) return map;
  if (!IsPerChannel(step->constant, x, axis)) return std::nullopt;
  (step->is_scaling() ? map.scale : map.shift) = ForEachChannel(step->Operands(), channels);
  return map;
}

std::vector<double> Layer::Biases() const {
  if (bias == nullptr) return std::vector<double>(channels());
  Require(bias->is_constant() && (bias->rank() == 1 || IsPerChannel(bias, output, axis)));
  std::vector<double> biases = ForEachChannel(bias->tensor()->ToDoubles(), channels());
  for (double& element : biases) element *= node->Float("beta", 1);
  return biases;
}

const Value* Layer::Rebuild(const Value* new_weight, const Value* new_bias,
                            Builder& builder) const {
  Values inputs = node->inputs;
  inputs[1] = new_weight;
  const bool takes_bias = node->op != Op::kMatMul && node->op != Op::kRMSNormalization;
  if (takes_bias && new_bias != nullptr) {
    inputs.resize(std::max<size_t>(inputs.size(), 3));
    inputs[2] = new_bias;
  }
  const Value* result = builder.Clone(*node, inputs, Without(node->attributes, "beta")).output();
  return takes_bias || new_bias == nullptr ? result : builder.Add(Op::kAdd, {result, new_bias});
}

std::optional<Layer> LayerOf(const Value* output) {
  const Node* node = output->producer;
  if (node == nullptr || !IsFloat(output->type()) || !output->has_rank()) return std::nullopt;
  const Value* bias = node->input(2);
  if (const auto step = node->op == Op::kAdd ? ConstantStepOf(node) : std::nullopt) {
    node = step->x->ProducedBy(Op::kMatMul);
    bias = step->constant;
    if (node == nullptr || !step->x->has_one_use() || step->x->rank() == 0 ||
        !IsPerChannel(bias, step->x, step->x->rank() - 1)) {
      return std::nullopt;
    }
  }
  for (int i = 1; i < node->output_count(); ++i) {
    if (node->IsOutputUsed(i)) return std::nullopt;
  }
  const std::optional<int> axis = output->index == 0 ? ChannelAxis(*node) : std::nullopt;
  if (!axis || !output->dim(*axis).is_constant() || output->dim(*axis) == 0) return std::nullopt;
  return Layer{node, output, bias, *axis};
}

bool IsCheapToCopy(const Value* weight) {
  constexpr int64_t kLargestCopy = int64_t{64} * 1024;
  return weight->has_one_use() || weight->tensor()->byte_size() <= kLargestCopy;
}

Outcome ReplaceByMappedLayer(const Value* old_value, const Layer& layer, const ChannelMap& map,
                             Patch& patch) {
  const Value* weight = layer.weight();
  if (weight->ProducedBy(Op::kDequantizeLinear) != nullptr) {
    return patch.Refuse("the weights are quantized");
  }
  if ((map.scales() && !weight->is_constant()) ||
      (layer.bias != nullptr && !layer.bias->is_constant())) {
    return patch.Refuse("the weights or the bias are not constant");
  }
  if (map.scales()) {
    if (!IsCheapToCopy(weight)) return patch.Refuse("other nodes share the weights");
    const auto scaled = ScaleWeight(*weight->tensor(), OutputFactors(*layer.node, map.scale));
    if (!scaled) return patch.Refuse("the weights would leave the range of their type");
    weight = patch.Constant(*scaled);
  }
  const Value* bias = nullptr;
  if (layer.bias != nullptr || map.shifts()) {
    std::vector<double> biases = layer.Biases();
    if (!map.scales() && !std::ranges::equal(biases, map.shift, AddsHarmlessly)) {
      return patch.Refuse("one addend would swamp or cancel the other");
    }
    for (size_t c = 0; c < biases.size(); ++c) biases[c] = biases[c] * map.scale[c] + map.shift[c];
    const auto encoded = EncodeFinite(weight->type(), {layer.channels()}, biases);
    if (!encoded) return patch.Refuse("the bias would leave the range of its type");
    bias = patch.Constant(*encoded);
  }
  return patch.Replace(old_value, layer.Rebuild(weight, bias, patch));
}

}  // namespace onnxfold
