// A Pad in front of an operator that can pad by itself.
#include <algorithm>
#include <cmath>
#include <limits>

#include "onnxfold/rewrite/match.h"
#include "ops/operands.h"
#include "ops/value_range.h"
#include "passes/algebra/algebra.h"

namespace onnxfold {
namespace {

bool IsPooling(const Node& node) { return node.op == Op::kAveragePool || node.op == Op::kMaxPool; }

std::optional<double> ValueOrZero(const Value* value) {
  return value != nullptr ? SplatOf(value) : 0.0;
}

// Whether the node's own padding acts as the Pad's filler does.
bool PadsAlike(const Node& node, const Node& pad) {
  const std::optional<double> filler = ValueOrZero(pad.input(2));
  if (!filler) return false;
  switch (node.op) {
    case Op::kConvInteger:
      return filler == ValueOrZero(node.input(2));
    case Op::kMaxPool:  // It ignores its own padding, so the filler must never win.
      // ONNX Runtime starts each window from the lowest finite number.
      return !node.IsOutputUsed(1) && std::isfinite(*filler) &&
             *filler <= ValueRange(*pad.input(0)).lo;
    case Op::kAveragePool:
      return filler == 0 && (node.Flag("count_include_pad") ||
                             std::ranges::all_of(node.IntList("pads"), std::logical_not()));
    default:
      return filler == 0;
  }
}

// Runtimes reject such a pooling, and a convolution of an empty image.
bool MaySeeOnlyPadding(const Node& node, const Value* x, const Ints& pads) {
  const int spatial = x->rank() - 2;
  const Ints kernel = node.IntList("kernel_shape");
  const Ints dilations = node.IntList("dilations", Ints(spatial, 1));
  Require(std::ssize(dilations) == spatial && (!IsPooling(node) || std::ssize(kernel) == spatial));
  for (int i = 0; i < spatial; ++i) {
    const int64_t window = IsPooling(node) ? kernel[i] : node.input(1)->dim(i + 2).constant();
    if (IsPooling(node) && (dilations[i] != 1 || std::max(pads[i], pads[i + spatial]) >= window)) {
      return true;
    }
    const bool fits_padding = pads[i] + pads[i + spatial] > (window - 1) * dilations[i];
    if (fits_padding && x->dim(i + 2).range().Contains(0)) return true;
  }
  return false;
}

Outcome AbsorbPad(const Node& node, Patch& patch) {
  const Node* pad = node.input(0)->ProducedBy(Op::kPad);
  if (pad == nullptr) return NoMatch();
  if (pad->String("mode", "constant") != "constant" || !PadsAlike(node, *pad)) {
    return patch.Refuse("the %s would pad with other values", node.type);
  }
  const std::string_view auto_pad = node.String("auto_pad", "NOTSET");
  if ((auto_pad != "NOTSET" && auto_pad != "VALID") || node.Flag("ceil_mode")) {
    return patch.Refuse("the %s works out padding of its own", node.type);
  }
  const Value* x = pad->input(0);
  const std::vector<Padding> padding = PaddingOf(*pad, patch.dims());
  const int spatial = x->rank() - 2;
  Require(spatial > 0);
  if (!padding[0].is_zero() || !padding[1].is_zero()) {
    return patch.Refuse("the batch or the channels are padded");
  }
  const Ints none(size_t{2} * spatial);
  Ints pads = auto_pad == "VALID" ? none : node.IntList("pads", none);
  Require(pads.size() == none.size());
  for (int i = 0; i < spatial; ++i) {
    const auto& [before, after] = padding[i + 2];
    if (!before.is_constant() || !after.is_constant() || before.constant() < 0 ||
        after.constant() < 0) {
      return patch.Refuse("the Pad crops, or its amounts are not constant");
    }
    pads[i] += before.constant();
    pads[i + spatial] += after.constant();
  }
  if (MaySeeOnlyPadding(node, x, pads)) return patch.Refuse("a window might see only padding");
  Attributes attributes = With(Without(node.attributes, "auto_pad"), {"pads", pads});
  if (node.op == Op::kAveragePool) attributes = With(attributes, {"count_include_pad", int64_t{1}});
  Values inputs = node.inputs;
  inputs[0] = x;
  return patch.Replace(node, patch.Clone(node, inputs, attributes));
}

}  // namespace

Rules PaddingRules() {
  return {{"absorb-pad",
           "A Pad goes into the Conv, ConvInteger or pooling after it, where that pads alike",
           {Op::kAveragePool, Op::kConv, Op::kConvInteger, Op::kMaxPool},
           AbsorbPad}};
}

}  // namespace onnxfold
