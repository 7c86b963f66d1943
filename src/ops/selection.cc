// Operators whose data decides how much of it they give back.
#include <algorithm>

#include "ops/contents.h"
#include "ops/families.h"
#include "ops/strided.h"

namespace onnxfold {
namespace {

Ints NonzeroPositions(const Tensor& mask) {
  const std::vector<double> elements = mask.ToDoubles();
  Ints positions;
  for (int64_t i = 0; i < mask.size(); ++i) {
    if (elements[i] != 0) positions.push_back(i);
  }
  return positions;
}

void DescribeNonZero(Signature& s) {
  // For a scalar, the spec has no row of coordinates and ONNX Runtime has one.
  const bool has_axes = s.in(0).has_rank() && s.in(0).rank() > 0;
  s.SetOutput(0, DType::kInt64,
              Axes{has_axes ? Dim(s.in(0).rank()) : s.Unknown(0, 0), CountOf(s.in(0), s.dims())});
}

std::vector<Tensor> NonZeroKernel(const Call& call) {
  const View mask = View::Dense(call.in(0).dims());
  const Ints positions = NonzeroPositions(call.in(0));
  Ints coordinates;
  for (size_t axis = 0; axis < mask.dims.size(); ++axis) {
    for (const int64_t position : positions) {
      coordinates.push_back(position / mask.strides[axis] % mask.dims[axis]);
    }
  }
  return {Tensor::FromInts(DType::kInt64, call.dims(), coordinates)};
}

void DescribeCompress(Signature& s) {
  const bool flattens = s.node.Find<int64_t>("axis") == nullptr;
  const int axis = flattens ? 0 : s.in(0).Axis(s.node.Int("axis", 0));
  Axes axes = flattens ? Axes{s.in(0).size()} : s.PassExcept(0, {{axis}});
  // ONNX Runtime ignores the part of a condition that is beyond the data.
  const Dim extent = axes[axis].dim;
  const Dim length = s.in(1).size();
  axes[axis] = ProvablyLessEqual(length, extent) ? CountOf(s.in(1), s.dims())
                                                 : s.Selected(0, axis, Min(length, extent));
  s.SetOutput(0, s.type(0), axes);
}

std::vector<Tensor> CompressKernel(const Call& call) {
  const bool flattens = call.node.Find<int64_t>("axis") == nullptr;
  const Ints dims = flattens ? Ints{call.in(0).size()} : call.in(0).dims();
  const int axis = NormalizeAxis(call.node.Int("axis", 0), static_cast<int>(dims.size()));
  const int64_t run = SizeBetween(dims, axis + 1, dims.size());
  Require(call.in(1).size() <= dims[axis]);
  const Ints chosen = NonzeroPositions(call.in(1));
  Ints starts;
  for (int64_t outer = 0; call.in(0).size() > 0 && outer < SizeBetween(dims, 0, axis); ++outer) {
    for (const int64_t index : chosen) starts.push_back((outer * dims[axis] + index) * run);
  }
  return {ReadRuns(call.in(0), starts, run, call.dims())};
}

void DescribeTopK(Signature& s) {
  const int axis = s.in(0).Axis(s.node.Int("axis", -1));
  Axes axes = s.PassExcept(0, {{axis}});
  Require(s.in(1).size() == 1);
  const Dim k = Max(s.Contents(1)[0], 0);
  axes[axis] = k.is_data_dependent() ? Min(k, axes[axis].dim) : k;  // A larger K fails the run.
  s.SetOutput(0, s.type(0), axes);
  s.SetOutput(1, DType::kInt64, axes);
}

void DescribeUnique(Signature& s) {
  const bool flattens = s.node.Find<int64_t>("axis") == nullptr;
  const int axis = flattens ? 0 : s.in(0).Axis(s.node.Int("axis", 0));
  Axes axes = flattens ? Axes{s.in(0).size()} : Unlinked(s.in(0).shape());
  const Dim extent = axes[axis].dim;
  const Dim count = s.Selected(0, axis, extent);
  axes[axis] = count;
  s.SetOutput(0, s.type(0), axes);
  s.SetOutput(1, DType::kInt64, Axes{count});
  s.SetOutput(2, DType::kInt64, Axes{extent});
  s.SetOutput(3, DType::kInt64, Axes{count});
}

void DescribeNonMaxSuppression(Signature& s) {
  const Value& scores = s.in(1);
  std::optional<Dim> most;
  if (scores.has_rank()) {
    Require(scores.rank() == 3);
    Dim per_class = s.has(2) ? scores.dim(2) : 0;
    if (const auto limit = s.has(2) ? ContentsOf(s.in(2), s.dims()) : std::nullopt;
        limit && limit->size() == 1) {
      per_class = Min(per_class, Max(limit->front(), 0));
    }
    most = scores.dim(0) * scores.dim(1) * per_class;
  }
  s.SetOutput(0, DType::kInt64, Axes{s.Selected(0, 0, most), 3});
}

}  // namespace

std::vector<OpInfo> SelectionOps() {
  return {
      {"NonZero", DescribeNonZero, NonZeroKernel},
      {"Compress", DescribeCompress, CompressKernel, Inputs({0})},
      {"TopK", DescribeTopK, nullptr, 0, Inputs({1})},
      {"Unique", DescribeUnique},
      {"NonMaxSuppression", DescribeNonMaxSuppression},
  };
}

}  // namespace onnxfold
