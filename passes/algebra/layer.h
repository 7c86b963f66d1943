// Operators whose constant weights and bias can take in arithmetic on each channel.
#pragma once

#include <optional>
#include <vector>

#include "onnxfold/rewrite/rule.h"

namespace onnxfold {

// x * scale + shift, with one element of each for each channel.
struct ChannelMap {
  std::vector<double> scale;
  std::vector<double> shift;

  explicit ChannelMap(int64_t channels) : scale(channels, 1.0), shift(channels, 0.0) {}
  bool scales() const;
  bool shifts() const;
};

// The input of a node that may be a ChannelMap. Null if it cannot be one.
const Value* MappedInput(const Node& node);
// What such a node does to each position along `axis`, if it does no more than that.
std::optional<ChannelMap> ChannelMapOf(const Node& node, int axis);

// Whether `operand` is a constant that broadcasts against `x` along `axis` alone.
bool IsPerChannel(const Value* operand, const Value* x, int axis);

// A Conv, ConvTranspose, Gemm, normalization, or MatMul with the Add of its bias, all of floats.
struct Layer {
  const Node* node;
  const Value* output;
  const Value* bias;  // Null if there is none.
  int axis;           // Of the output's channels, whose number is constant.

  const Value* weight() const { return node->input(1); }
  int64_t channels() const { return output->dim(axis).constant(); }
  // One for each channel, as added to the result. Throws Undecidable if the bias is not that.
  std::vector<double> Biases() const;
  // The same operator on other parameters, which gives the layer's output. `bias` may be null.
  const Value* Rebuild(const Value* new_weight, const Value* new_bias, Builder& builder) const;
};

std::optional<Layer> LayerOf(const Value* output);

// Whether a copy of the weight is worth a node.
bool IsCheapToCopy(const Value* weight);

// Proposes to replace `old_value` by the output of the layer with `map` applied.
Outcome ReplaceByMappedLayer(const Value* old_value, const Layer& layer, const ChannelMap& map,
                             Patch& patch);

}  // namespace onnxfold
