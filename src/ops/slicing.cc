// Operators that cut a tensor along its axes, or extend it.
#include <algorithm>

#include "ops/families.h"
#include "ops/operands.h"
#include "ops/strided.h"

namespace onnxfold {
namespace {

void DescribeSlice(Signature& s) {
  const Value& data = s.in(0);
  if ((s.has(3) && !s.in(3).ints()) || !s.in(1).static_shape()) {
    Axes axes;
    for (int i = 0; i < data.rank(); ++i) axes.emplace_back(s.Unknown(0, i, data.dim(i)));
    s.SetOutput(0, s.type(0), axes);
    return;
  }
  std::vector<SlicedAxis> sliced = SlicedAxes(s.node, s.dims());
  std::erase_if(sliced, [&](const SlicedAxis& cut) {
    return cut.range && cut.range->IsWholeOf(data.dim(cut.axis));
  });
  std::vector<int> observed;
  std::ranges::transform(sliced, std::back_inserter(observed), &SlicedAxis::axis);
  Axes axes = s.PassExcept(0, observed);
  for (const auto& [axis, range] : sliced) {
    axes[axis] = range ? range->length : s.Unknown(0, axis, data.dim(axis));
  }
  s.SetOutput(0, s.type(0), axes);
}

std::vector<Tensor> SliceKernel(const Call& call) {
  View view = View::Dense(call.in(0).dims());
  view.dims = call.dims();
  for (const auto& [axis, range] : SlicedAxes(call.node, call.pool)) {
    if (!range) throw Undecidable();
    view.offset += range->start.constant() * view.strides[axis];
    view.strides[axis] *= view.dims[axis] > 1 ? range->step : 0;  // A huge step would overflow.
  }
  return {Read(call.in(0), view)};
}

void DescribeSplit(Signature& s) {
  const int axis = s.in(0).Axis(s.node.Int("axis", 0));
  Axes axes = s.PassExcept(0, {{axis}});
  const std::vector<Dim> sizes = SplitSizes(s.node, s.dims());
  for (int i = 0; i < s.node.output_count(); ++i) {
    axes[axis] = sizes[i];
    s.SetOutput(i, s.type(0), axes);
  }
}

std::vector<Tensor> SplitKernel(const Call& call) {
  const int axis = NormalizeAxis(call.node.Int("axis", 0), call.in(0).rank());
  View view = View::Dense(call.in(0).dims());
  std::vector<Tensor> pieces;
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    view.dims = call.dims(i);
    pieces.push_back(Read(call.in(0), view));
    view.offset += view.dims[axis] * view.strides[axis];
  }
  return pieces;
}

// ONNX Runtime ignores the other dims of an empty input, so only those of the rest are sure to
// agree.
void DescribeConcat(Signature& s) {
  const int rank = s.in(0).rank();
  const int axis = s.in(0).Axis(s.node.Int("axis", 0));
  std::vector<int> inputs;
  Dim total = 0;
  for (int i = 0; i < s.node.input_count(); ++i) {
    Require(s.in(i).rank() == rank);
    total = total + s.in(i).dim(axis);
    if (s.in(i).dim(axis) != 0) inputs.push_back(i);
  }
  if (inputs.empty()) inputs.push_back(0);
  Axes axes;
  for (int a = 0; a < rank; ++a) {
    Ports ports;
    for (const int i : inputs) ports.push_back({i, a});
    axes.push_back(a == axis ? Axis(total) : s.PassAll(ports));
  }
  s.SetOutput(0, s.type(0), axes);
}

std::vector<Tensor> ConcatKernel(const Call& call) {
  const Ints dims = call.dims();
  const int64_t rows =
      SizeBetween(dims, 0, NormalizeAxis(call.node.Int("axis", 0), call.in(0).rank()));
  ElementBytes(call.in(0).type());
  std::vector<Tensor::Bytes> pieces;
  for (const Tensor* input : call.inputs) pieces.push_back(input->ReadBytes());
  std::string bytes;
  bytes.reserve(ByteCount(call.in(0).type(), dims));
  for (int64_t row = 0; row < rows && ElementCount(dims) > 0; ++row) {
    for (const Tensor::Bytes& piece : pieces) {
      const size_t length = piece->size() / rows;
      bytes.append(*piece, row * length, length);
    }
  }
  return {Tensor::FromBytes(call.in(0).type(), dims, std::move(bytes))};
}

void DescribePad(Signature& s) {
  const std::vector<Padding> padding = PaddingOf(s.node, s.dims());
  Axes axes;
  for (int i = 0; i < std::ssize(padding); ++i) {
    const Dim padded = s.in(0).dim(i) + padding[i].before + padding[i].after;
    Require(padded.range().hi >= 0);
    // A negative extent fails the run, so only a bound on data needs the Max.
    const bool needs_floor = padded.is_data_dependent();
    axes.push_back(padding[i].is_zero() ? s.Pass({0, i})
                                        : Axis(needs_floor ? Max(padded, 0) : padded));
  }
  s.SetOutput(0, s.type(0), axes);
}

std::vector<Tensor> PadKernel(const Call& call) {
  Require(call.node.String("mode", "constant") == "constant");
  const Tensor& data = call.in(0);
  const Tensor filler =
      call.has(2) && call.in(2).type() == data.type()
          ? call.in(2).Reshaped({})
          : Tensor::FromDoubles(data.type(), {},
                                call.has(2) ? call.in(2).ToDoubles() : std::vector{0.0});
  View inside = View::Dense(call.dims());
  inside.dims = data.dims();
  const std::vector<Padding> padding = PaddingOf(call.node, call.pool);
  for (size_t i = 0; i < padding.size(); ++i) {
    Require(padding[i].before.constant() >= 0 && padding[i].after.constant() >= 0);
    inside.offset += padding[i].before.constant() * inside.strides[i];
  }
  return {WriteRuns(Read(filler, View::Broadcast({}, call.dims())), inside.Positions(), 1, data)};
}

void DescribeTrilu(Signature& s) {
  s.SetOutput(0, s.type(0), s.PassExcept(0, {{s.in(0).Axis(-2), s.in(0).Axis(-1)}}));
}

std::vector<Tensor> TriluKernel(const Call& call) {
  const Tensor& data = call.in(0);
  const int64_t diagonal = call.has(1) ? call.in(1).Reshaped({}).ToInts()[0] : 0;
  const int64_t rows = data.dims()[data.rank() - 2];
  const int64_t columns = data.dims().back();
  const bool keeps_upper = call.node.Flag("upper", true);
  Ints cleared;
  for (int64_t i = 0; i < data.size(); ++i) {
    const int64_t offset = i % columns - i / columns % rows;
    if (keeps_upper ? offset < diagonal : offset > diagonal) cleared.push_back(i);
  }
  const Ints zeros(cleared.size());
  return {WriteRuns(data, cleared, 1, Tensor::FromInts(data.type(), {std::ssize(zeros)}, zeros))};
}

}  // namespace

std::vector<OpInfo> SlicingOps() {
  return {
      {"Slice", DescribeSlice, SliceKernel, Inputs({0}), Inputs({1, 2, 3, 4})},
      {"Split", DescribeSplit, SplitKernel, Inputs({0}), Inputs({1})},
      {"Concat", DescribeConcat, ConcatKernel, kAllInputs},
      {"Pad", DescribePad, PadKernel, 0, Inputs({1, 3})},
      {"Trilu", DescribeTrilu, TriluKernel},
  };
}

}  // namespace onnxfold
