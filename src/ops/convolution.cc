// Operators that slide a window over the spatial axes of [batch, channels, spatial...].
#include <algorithm>

#include "ops/families.h"
#include "ops/linking.h"
#include "ops/windows.h"

namespace onnxfold {
namespace {

Dim ConvolvedExtent(const Sliding& window, Dim extent) {
  if (window.pads_itself) return CeilDiv(extent, window.stride);
  const Dim count = FloorDiv(window.Travel(extent), window.stride) + 1;
  Require(count.range().hi > 0);
  // A convolution without results fails, which is worth saying where the count could be negative.
  return count.range().lo >= 0 ? count : Max(count, 1);
}

void DescribeConv(Signature& s) {
  const std::vector<Sliding> window = WindowOf(s.node);
  const bool is_dense = s.node.Int("group", 1) == 1;
  if (is_dense) s.Combine({{0, 1}, {1, 1}}, Neutral::kZero);
  Axes axes{s.Pass({0, 0}), is_dense ? PassBeside(s, {{1, 0}, {2, 0}}) : s.in(1).dim(0)};
  for (int axis = 2; const Sliding& sliding : window) {
    const Dim extent = ConvolvedExtent(sliding, s.in(0).dim(axis));
    axes.push_back(sliding.is_anchored() ? s.Window({0, axis}, Neutral::kZero, extent) : extent);
    ++axis;
  }
  s.SetOutput(0, s.type(0), axes);
}

// What is neutral here is the zero point, so only the batch is linked.
void DescribeQuantizedConv(Signature& s) {
  const bool is_integer = s.node.op == Op::kConvInteger;
  Axes axes{s.Pass({0, 0}), s.in(is_integer ? 1 : 3).dim(0)};
  for (int axis = 2; const Sliding& sliding : WindowOf(s.node)) {
    axes.emplace_back(ConvolvedExtent(sliding, s.in(0).dim(axis++)));
  }
  s.SetOutput(0, is_integer ? DType::kInt32 : s.type(7), axes);
}

void DescribeConvTranspose(Signature& s) {
  const std::vector<Sliding> window = WindowOf(s.node);
  const Dim groups = ExtentAttribute(s.node, "group", 1);
  if (groups == 1) s.Combine({{0, 1}, {1, 0}}, Neutral::kZero);
  Axes axes{s.Pass({0, 0}),
            groups == 1 ? PassBeside(s, {{1, 1}, {2, 0}}) : s.in(1).dim(1) * groups};
  const Ints extra = ListOfLength(s.node, "output_padding", window.size(), 0);
  const Ints wanted = s.node.IntList("output_shape");
  Require(wanted.empty() || wanted.size() == window.size() || wanted.size() == window.size() + 2);
  for (int i = 0; i < std::ssize(window); ++i) {
    const Sliding& sliding = window[i];
    const Dim extent = s.in(0).dim(i + 2);
    const Dim full = (extent - 1) * sliding.stride + sliding.span + extra[i];
    if (!wanted.empty()) {
      axes.emplace_back(Dim(wanted[wanted.size() - window.size() + i]));
    } else if (sliding.pads_itself) {
      // Runtimes differ on output_padding here, and on a kernel that is shorter than the stride.
      const bool is_agreed = extra[i] == 0 && ProvablyLessEqual(sliding.stride, sliding.span);
      axes.emplace_back(is_agreed ? extent * sliding.stride : s.Unknown(0, i + 2));
    } else {
      const Dim cropped = Max(full - sliding.before - sliding.after, 0);
      axes.push_back(s.Window({0, i + 2}, Neutral::kZero, cropped));
    }
  }
  s.SetOutput(0, s.type(0), axes);
}

// Whether a window that sticks out past the padding can still give a result. Runtimes round the
// travel towards zero, so that happens to an image that is a little too small.
bool MayOverhang(const Sliding& window, Dim extent) {
  return window.stride > 1 && !window.pads_itself &&
         !ProvablyLessEqual(0, window.Travel(Max(extent, 1)));  // An empty image fails.
}

Dim PooledExtent(const Sliding& window, Dim extent, bool rounds_up) {
  if (window.pads_itself) return CeilDiv(extent, window.stride);
  const Dim travel = window.Travel(extent);
  if (rounds_up) {
    const Dim count = Max(CeilDiv(travel, window.stride) + 1, 0);
    // No window starts in the padding at the end.
    if (ProvablyLessEqual(Dim(window.after) + window.stride, window.span)) return count;
    return Min(count, CeilDiv(extent + window.before, window.stride));
  }
  const Dim count = FloorDiv(travel, window.stride) + 1;
  if (!MayOverhang(window, extent)) return Max(count, 0);
  if (ProvablyLess(0, window.Travel(1) + window.stride)) return Max(count, 1);
  return Max(count, Clamp(travel + window.stride, 0, 1));
}

std::optional<Neutral> NeutralOfPool(const Node& pool, const Sliding& window, Dim extent) {
  if (!window.is_anchored()) return std::nullopt;
  if (pool.op == Op::kMaxPool) return Neutral::kLowest;
  if (pool.op == Op::kLpPool) return Neutral::kZero;
  // An average must divide by the same number as before.
  const bool reaches_padding = window.after > 0 || window.pads_itself;
  if (pool.op != Op::kAveragePool || pool.Flag("ceil_mode") || MayOverhang(window, extent) ||
      (reaches_padding && !pool.Flag("count_include_pad"))) {
    return std::nullopt;
  }
  return Neutral::kZero;
}

void DescribePool(Signature& s) {
  Require(!s.node.Flag("channels_last"));
  // The indices of a MaxPool count through the whole tensor.
  const bool is_linked = !s.node.IsOutputUsed(1);
  Axes axes = PassLeading(s, is_linked ? 2 : 0);
  for (int axis = 2; const Sliding& sliding : WindowOf(s.node)) {
    const Dim extent = s.in(0).dim(axis);
    if (sliding.pads_itself && sliding.dilation > 1) {
      axes[axis] = s.Unknown(0, axis);  // ONNX Runtime pads as if there were no dilation.
    } else {
      const Dim pooled = PooledExtent(sliding, extent, s.node.Flag("ceil_mode"));
      const std::optional<Neutral> neutral = NeutralOfPool(s.node, sliding, extent);
      axes[axis] = is_linked && neutral ? s.Window({0, axis}, *neutral, pooled) : pooled;
    }
    ++axis;
  }
  s.SetOutput(0, s.type(0), axes);
  s.SetOutput(1, DType::kInt64, axes);
}

void DescribeGlobalPool(Signature& s) {
  const int rank = s.in(0).rank();
  Require(rank >= 2);
  const int channels = s.node.Flag("channels_last") ? rank - 1 : 1;
  Axes axes(rank, 1);
  for (int axis = 0; axis < rank; ++axis) {
    if (axis == 0 || axis == channels) {
      axes[axis] = s.Pass({0, axis});
    } else if (s.node.op == Op::kGlobalMaxPool) {
      s.Combine({{0, axis}}, Neutral::kLowest);
    } else if (s.node.op == Op::kGlobalLpPool) {
      s.Combine({{0, axis}}, Neutral::kZero);
    }
  }
  s.SetOutput(0, s.type(0), axes);
}

}  // namespace

std::vector<OpInfo> ConvolutionOps() {
  return {
      {"Conv", DescribeConv},
      {"ConvInteger", DescribeQuantizedConv},
      {"QLinearConv", DescribeQuantizedConv},
      {"ConvTranspose", DescribeConvTranspose},
      {"MaxPool", DescribePool},
      {"AveragePool", DescribePool},
      {"LpPool", DescribePool},
      {"GlobalAveragePool", DescribeGlobalPool},
      {"GlobalMaxPool", DescribeGlobalPool},
      {"GlobalLpPool", DescribeGlobalPool},
      Microsoft("QLinearAveragePool", DescribePool),
      Microsoft("QLinearGlobalAveragePool", DescribeGlobalPool),
  };
}

}  // namespace onnxfold
