// Operators that read or write at positions that another tensor gives.
#include <algorithm>

#include "onnxfold/ir/error.h"
#include "ops/families.h"
#include "ops/strided.h"
#include "ops/value_range.h"

namespace onnxfold {
namespace {

// An index out of range fails the run, which is the runtime's to report.
int64_t Resolve(int64_t index, int64_t extent) {
  Require(index >= -extent && index < extent);
  return index < 0 ? index + extent : index;
}

void DescribeGather(Signature& s) {
  const int axis = s.in(0).Axis(s.node.Int("axis", 0));
  Axes axes = s.PassExcept(0, {{axis}});
  const Axes chosen = s.PassExcept(1);
  axes.insert(axes.erase(axes.begin() + axis), chosen.begin(), chosen.end());
  s.AddGuard({1, 0});
  s.SetOutput(0, s.type(0), axes);
}

std::vector<Tensor> GatherKernel(const Call& call) {
  const Ints& dims = call.in(0).dims();
  const int axis = NormalizeAxis(call.node.Int("axis", 0), call.in(0).rank());
  const int64_t run = SizeBetween(dims, axis + 1, dims.size());
  Ints indices = call.in(1).ToInts();
  for (int64_t& index : indices) index = Resolve(index, dims[axis]);
  Ints starts;
  for (int64_t outer = 0; run > 0 && !indices.empty() && outer < SizeBetween(dims, 0, axis);
       ++outer) {
    for (const int64_t index : indices) starts.push_back((outer * dims[axis] + index) * run);
  }
  return {ReadRuns(call.in(0), starts, run, call.dims())};
}

// How many leading axes of the data one row of indices addresses.
int IndexDepth(const Signature& s, int batch_dims) {
  if (s.in(1).rank() == 0) {
    Fail("%s has indices of rank 0, but needs a last axis that lists coordinates",
         s.node.Describe());
  }
  const int64_t depth = s.in(1).dim(-1).constant();
  Require(batch_dims < s.in(1).rank() && batch_dims + depth <= s.in(0).rank());
  return static_cast<int>(depth);
}

void DescribeGatherND(Signature& s) {
  const int64_t batch_dims = s.node.Int("batch_dims", 0);
  if (batch_dims < 0) Fail("%s has a negative batch_dims", s.node.Describe());
  Require(batch_dims <= s.in(1).rank() || s.in(1).rank() == 0);
  const int depth = IndexDepth(s, static_cast<int>(batch_dims));
  Axes axes;
  for (int i = 0; i < s.in(1).rank() - 1; ++i) {
    axes.push_back(i < batch_dims ? s.PassAll({{1, i}, {0, i}}) : s.Pass({1, i}));
  }
  for (int i = static_cast<int>(batch_dims) + depth; i < s.in(0).rank(); ++i) {
    axes.push_back(s.Pass({0, i}));
  }
  s.AddGuard({1, 0});
  s.SetOutput(0, s.type(0), axes);
}

struct Runs {
  Ints starts;
  int64_t length;
};

// The parts of `data` that GatherND reads, or ScatterND writes. With a depth of 0, each is all of
// it.
Runs AddressedRuns(const Tensor& data, const Tensor& indices, size_t batch_dims) {
  const Ints& dims = data.dims();
  const Ints strides = View::Dense(dims).strides;
  const Ints coordinates = indices.ToInts();
  const size_t depth = indices.dims().back();
  const int64_t rows_per_batch = SizeBetween(indices.dims(), batch_dims, indices.rank() - 1);
  Runs runs{Ints(SizeBetween(indices.dims(), 0, indices.rank() - 1)),
            SizeBetween(dims, batch_dims + depth, dims.size())};
  for (int64_t row = 0; row < std::ssize(runs.starts); ++row) {
    int64_t start = row / rows_per_batch * SizeBetween(dims, batch_dims, dims.size());
    for (size_t i = 0; i < depth; ++i) {
      start +=
          Resolve(coordinates[row * depth + i], dims[batch_dims + i]) * strides[batch_dims + i];
    }
    runs.starts[row] = data.size() > 0 ? start : 0;
  }
  return runs;
}

std::vector<Tensor> GatherNDKernel(const Call& call) {
  const Runs runs = AddressedRuns(call.in(0), call.in(1), call.node.Int("batch_dims", 0));
  return {ReadRuns(call.in(0), runs.starts, runs.length, call.dims())};
}

void DescribeScatterND(Signature& s) {
  const int depth = IndexDepth(s, 0);
  const int rows_rank = s.in(1).rank() - 1;
  Require(s.in(2).rank() == rows_rank + s.in(0).rank() - depth);
  Axes axes = Unlinked(s.in(0).shape());
  for (int i = depth; i < s.in(0).rank(); ++i)
    axes[i] = s.PassAll({{0, i}, {2, rows_rank + i - depth}});
  s.AddGuard({1, 0});
  s.SetOutput(0, s.type(0), axes);
}

Tensor Scatter(const Call& call, const Runs& runs) {
  Require(call.node.String("reduction", "none") == "none");
  Ints sorted = runs.starts;
  std::ranges::sort(sorted);
  Require(std::ranges::adjacent_find(sorted) == sorted.end());  // Which one wins is undefined.
  return WriteRuns(call.in(0), runs.starts, runs.length, call.in(2));
}

std::vector<Tensor> ScatterNDKernel(const Call& call) {
  return {Scatter(call, AddressedRuns(call.in(0), call.in(1), 0))};
}

// On the other axes the indices may be shorter than the data, and then address its first positions.
void DescribeGatherElements(Signature& s) {
  Require(s.in(0).rank() == s.in(1).rank());
  const int axis = s.in(0).Axis(s.node.Int("axis", 0));
  Axes axes;
  for (int i = 0; i < s.in(1).rank(); ++i) {
    const bool in_step = i != axis && s.in(0).dim(i) == s.in(1).dim(i);
    axes.push_back(in_step     ? s.PassAll({{1, i}, {0, i}})
                   : i == axis ? s.Pass({1, i})
                               : Axis(s.in(1).dim(i)));
  }
  s.AddGuard({1, 0});
  s.SetOutput(0, s.type(0), axes);
}

Runs AddressedElements(const Call& call) {
  const Ints& dims = call.in(0).dims();
  const int axis = NormalizeAxis(call.node.Int("axis", 0), call.in(0).rank());
  View view{call.in(1).dims(), View::Dense(dims).strides};
  for (int i = 0; i < std::ssize(dims); ++i) Require(i == axis || view.dims[i] <= dims[i]);
  const int64_t stride = std::exchange(view.strides[axis], 0);
  Runs runs{view.Positions(), 1};
  const Ints indices = call.in(1).ToInts();
  for (size_t i = 0; i < indices.size(); ++i) {
    runs.starts[i] += Resolve(indices[i], dims[axis]) * stride;
  }
  return runs;
}

std::vector<Tensor> GatherElementsKernel(const Call& call) {
  return {ReadRuns(call.in(0), AddressedElements(call).starts, 1, call.dims())};
}

void DescribeScatterElements(Signature& s) {
  Require(s.in(0).rank() == s.in(1).rank() && s.in(0).rank() == s.in(2).rank());
  const int axis = s.in(0).Axis(s.node.Int("axis", 0));
  Axes axes = Unlinked(s.in(0).shape());
  for (int i = 0; i < s.in(0).rank(); ++i) {
    if (i != axis && s.in(0).dim(i) == s.in(1).dim(i))
      axes[i] = s.PassAll({{0, i}, {1, i}, {2, i}});
  }
  s.AddGuard({1, 0});
  s.SetOutput(0, s.type(0), axes);
}

std::vector<Tensor> ScatterElementsKernel(const Call& call) {
  return {Scatter(call, AddressedElements(call))};
}

Dim DepthOf(const Signature& s, int axis) {
  const Value& depth = s.in(1);
  Require(depth.size() == 1);
  if (depth.tensor() != nullptr) return std::max<int64_t>(depth.tensor()->ToInts()[0], 0);
  if (IsIndex(depth.type())) return Max(s.Contents(1)[0], 0);
  return s.Selected(0, axis, WholePartBelow(ValueRange(depth).hi));
}

void DescribeOneHot(Signature& s) {
  Axes axes = s.PassExcept(0);
  const int axis = NormalizeAxis(s.node.Int("axis", -1), s.in(0).rank() + 1);
  axes.insert(axes.begin() + axis, DepthOf(s, axis));
  s.SetOutput(0, s.type(2), axes);
}

}  // namespace

std::vector<OpInfo> IndexingOps() {
  return {
      {"Gather", DescribeGather, GatherKernel, Inputs({0})},
      {"GatherND", DescribeGatherND, GatherNDKernel, Inputs({0})},
      {"GatherElements", DescribeGatherElements, GatherElementsKernel, Inputs({0})},
      {"ScatterND", DescribeScatterND, ScatterNDKernel, Inputs({0, 2})},
      {"ScatterElements", DescribeScatterElements, ScatterElementsKernel, Inputs({0, 2})},
      {"Scatter", DescribeScatterElements, ScatterElementsKernel, Inputs({0, 2})},
      {"OneHot", DescribeOneHot, nullptr, 0, Inputs({1})},
  };
}

}  // namespace onnxfold
