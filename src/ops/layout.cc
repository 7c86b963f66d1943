// Operators that keep or repeat every element, under another shape or in another order.
#include <algorithm>
#include <ranges>

#include "ops/contents.h"
#include "ops/families.h"
#include "ops/operands.h"
#include "ops/strided.h"

namespace onnxfold {
namespace {

// Links each axis that a reshaping leaves whole: one with as many elements in front of it as
// before.
Axes Regrouped(Signature& s, const Shape& shape) {
  Axes axes = Unlinked(shape);
  if (!s.in(0).has_rank()) return axes;
  const Shape& source = s.in(0).shape();
  size_t next = 0;
  Dim source_outer = 1;
  for (int i = 0; i < std::ssize(source); source_outer = source_outer * source[i++]) {
    Dim outer = 1;
    for (size_t j = 0; j < shape.size() && source[i] != 1; outer = outer * shape[j++]) {
      if (j >= next && outer == source_outer && outer != 0 && shape[j] == source[i]) {
        axes[j] = s.Pass({0, i});
        next = j + 1;
        break;
      }
    }
  }
  return axes;
}

// For an element of a Reshape's target that may also be 0 or -1. Only in an empty tensor can an
// extent exceed the number of elements.
std::optional<Dim> MostOfExtent(const Value& data, int axis, Dim element) {
  if (!data.has_rank()) return std::nullopt;
  if (data.size().range().lo > 0) return data.size();
  if (!element.range().has_upper()) return std::nullopt;
  return Max(Max(data.size(), element.range().hi), axis < data.rank() ? data.dim(axis) : 0);
}

void DescribeReshape(Signature& s) {
  const Value& data = s.in(0);
  const std::vector<Dim> target = s.Contents(1);
  const bool zero_copies = !s.node.Flag("allowzero");
  Shape shape(target.begin(), target.end());
  std::vector<int> open;       // Axes whose extent the target alone does not give.
  std::vector<int> ambiguous;  // Axes where a computed 0 would copy another extent.
  for (int i = 0; i < std::ssize(target); ++i) {
    if (!ProvablyLessEqual(0, target[i]) ||
        (zero_copies && target[i].range().Contains(0) && !data.has_rank())) {
      open.push_back(i);
    } else if (zero_copies && data.has_rank() && i < data.rank()) {
      shape[i] = NonzeroOr(target[i], data.dim(i));
      if (shape[i] != target[i] && target[i] != 0) ambiguous.push_back(i);
    }
  }
  const auto others = [&](int axis) {
    Shape rest = shape;
    rest.erase(rest.begin() + axis);
    return Product(rest);
  };
  // The element count decides one axis, if the others are not zero. Beside a -1 they never are.
  if (open.size() == 1 && data.has_rank() &&
      (target[open[0]] == -1 || !others(open[0]).range().Contains(0))) {
    shape[open[0]] = FloorDiv(data.size(), others(open[0]));
    open.clear();
  } else if (open.empty() && ambiguous.size() == 1) {
    const int axis = ambiguous[0];
    const Dim rest = others(axis);
    if (ZeroImplies(rest, data.dim(axis)) && rest * target[axis] == data.size()) {
      shape[axis] = target[axis];
    }
  }
  for (const int axis : open)
    shape[axis] = s.Unknown(0, axis, MostOfExtent(data, axis, target[axis]));
  if (data.has_rank()) Require(!ProvablyDifferent(Product(shape), data.size()));
  s.SetOutput(0, s.type(0), Regrouped(s, shape));
}

void DescribeFlatten(Signature& s) {
  const std::span<const Dim> shape = s.in(0).shape();
  int64_t axis = s.node.Int("axis", 1);
  if (axis != std::ssize(shape)) axis = s.in(0).Axis(axis);
  s.SetOutput(0, s.type(0),
              Regrouped(s, {Product(shape.first(axis)), Product(shape.subspan(axis))}));
}

void DescribeSqueeze(Signature& s) {
  const std::vector<int> squeezed = SqueezedAxes(s.node);
  Axes axes = s.PassExcept(0, squeezed);
  for (const int axis : std::views::reverse(squeezed)) {
    Require(axes[axis].dim.range().Contains(1));
    axes.erase(axes.begin() + axis);
  }
  s.SetOutput(0, s.type(0), axes);
}

void DescribeUnsqueeze(Signature& s) {
  Axes axes = s.PassExcept(0);
  for (const int axis : UnsqueezedAxes(s.node)) axes.insert(axes.begin() + axis, 1);
  s.SetOutput(0, s.type(0), axes);
}

void DescribeIdentity(Signature& s) { s.SetOutput(0, s.type(0), s.PassExcept(0)); }

std::vector<Tensor> ReshapeKernel(const Call& call) { return {call.in(0).Reshaped(call.dims())}; }

void DescribeTranspose(Signature& s) {
  Axes axes;
  for (const int axis : PermutationOf(s.node)) axes.push_back(s.Pass({0, axis}));
  s.SetOutput(0, s.type(0), axes);
}

std::vector<Tensor> TransposeKernel(const Call& call) {
  return {Transposed(call.in(0), PermutationOf(call.node))};
}

void DescribeExpand(Signature& s) {
  const Value& data = s.in(0);
  const std::vector<Dim> target = s.Contents(1);
  const int length = static_cast<int>(target.size());
  Axes axes;
  for (int from_end = std::max(data.rank(), length); from_end > 0; --from_end) {
    const Dim wanted = from_end <= length ? target[length - from_end] : 1;
    Require(wanted.range().hi >= 0);
    const Dim had = from_end <= data.rank() ? data.dim(-from_end) : 1;
    const Dim dim = Broadcast(had, Max(wanted, 0));
    axes.push_back(from_end <= data.rank() && dim == had ? s.Pass({0, -from_end}) : Axis(dim));
  }
  s.SetOutput(0, s.type(0), axes);
}

std::vector<Tensor> ExpandKernel(const Call& call) {
  return {Read(call.in(0), View::Broadcast(call.in(0).dims(), call.dims()))};
}

void DescribeTile(Signature& s) {
  const std::vector<Dim> repeats = s.Contents(1);
  Require(std::ssize(repeats) == s.in(0).rank());
  Axes axes;
  for (int i = 0; i < std::ssize(repeats); ++i) {
    axes.push_back(repeats[i] == 1 ? s.Pass({0, i}) : Axis(s.in(0).dim(i) * Max(repeats[i], 0)));
  }
  s.SetOutput(0, s.type(0), axes);
}

std::vector<Tensor> TileKernel(const Call& call) {
  const View dense = View::Dense(call.in(0).dims());
  const Ints repeats = call.in(1).ToInts();
  View view;  // Each axis becomes two: the repetition, and the position within it.
  for (size_t i = 0; i < repeats.size(); ++i) {
    view.dims.insert(view.dims.end(), {repeats[i], dense.dims[i]});
    view.strides.insert(view.strides.end(), {0, dense.strides[i]});
  }
  return {Read(call.in(0), view).Reshaped(call.dims())};
}

}  // namespace

std::vector<OpInfo> LayoutOps() {
  constexpr InputSet kData = Inputs({0});
  return {
      {"Reshape", DescribeReshape, ReshapeKernel, kData, Inputs({1})},
      {"Flatten", DescribeFlatten, ReshapeKernel, kData},
      {"Squeeze", DescribeSqueeze, ReshapeKernel, kData, Inputs({1})},
      {"Unsqueeze", DescribeUnsqueeze, ReshapeKernel, kData, Inputs({1})},
      {"Identity", DescribeIdentity, ReshapeKernel, kData},
      {"Transpose", DescribeTranspose, TransposeKernel, kData},
      {"Expand", DescribeExpand, ExpandKernel, kData, Inputs({1})},
      {"Tile", DescribeTile, TileKernel, kData, Inputs({1})},
  };
}

}  // namespace onnxfold
