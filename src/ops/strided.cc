#include "ops/strided.h"

#include <algorithm>
#include <cstring>

#include "onnxfold/dim/dim.h"

namespace onnxfold {
namespace {

// Calls `visit` with the flat position of the first element of each innermost row.
template <typename Visitor>
void ForEachRow(const View& view, Visitor visit) {
  if (ElementCount(view.dims) == 0) return;
  const int outer_rank = std::max(static_cast<int>(view.dims.size()) - 1, 0);
  Ints index(outer_rank);
  int64_t position = view.offset;
  while (true) {
    visit(position);
    int axis = outer_rank - 1;
    for (; axis >= 0 && ++index[axis] == view.dims[axis]; --axis) {
      position -= (view.dims[axis] - 1) * view.strides[axis];
      index[axis] = 0;
    }
    if (axis < 0) return;
    position += view.strides[axis];
  }
}

int64_t RowLength(const View& view) { return view.dims.empty() ? 1 : view.dims.back(); }
int64_t RowStride(const View& view) { return view.dims.empty() ? 1 : view.strides.back(); }

// With a constant width, each memcpy is one move.
template <int64_t kWidth>
void CopyStrided(const char* from, int64_t stride, int64_t count, char* to) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(to + i * kWidth, from + i * stride * kWidth, kWidth);
  }
}

auto StridedCopier(int64_t width) {
  switch (width) {
    case 1:
      return CopyStrided<1>;
    case 2:
      return CopyStrided<2>;
    case 4:
      return CopyStrided<4>;
    case 8:
      return CopyStrided<8>;
    default:
      return CopyStrided<16>;
  }
}

}  // namespace

View View::Dense(const Ints& dims) {
  View view{dims, Ints(dims.size(), 1)};
  if (ElementCount(dims) == 0) return view;
  for (size_t axis = dims.size(); axis-- > 1;) {
    view.strides[axis - 1] = view.strides[axis] * dims[axis];
  }
  return view;
}

View View::Broadcast(const Ints& from, const Ints& to) {
  Require(from.size() <= to.size());
  const View dense = Dense(from);
  View view{to, Ints(to.size(), 0)};
  const size_t added = to.size() - from.size();
  for (size_t axis = 0; axis < from.size(); ++axis) {
    Require(from[axis] == 1 || from[axis] == to[added + axis]);
    if (from[axis] != 1) view.strides[added + axis] = dense.strides[axis];
  }
  return view;
}

Ints View::Positions() const {
  Ints positions;
  positions.reserve(ElementCount(dims));
  ForEachRow(*this, [&](int64_t start) {
    for (int64_t i = 0; i < RowLength(*this); ++i)
      positions.push_back(start + i * RowStride(*this));
  });
  return positions;
}

int64_t ElementBytes(DType type) {
  Require(BitsOf(type) >= 8);
  return BitsOf(type) / 8;
}

Tensor Read(const Tensor& source, const View& view) {
  const int64_t width = ElementBytes(source.type());
  const Tensor::Bytes from = source.ReadBytes();
  std::string to(ByteCount(source.type(), view.dims), '\0');
  char* next = to.data();
  const auto copy = StridedCopier(width);
  ForEachRow(view, [&](int64_t start) {
    copy(from->data() + start * width, RowStride(view), RowLength(view), next);
    next += RowLength(view) * width;
  });
  return Tensor::FromBytes(source.type(), view.dims, std::move(to));
}

Tensor Transposed(const Tensor& source, std::span<const int> permutation) {
  const View dense = View::Dense(source.dims());
  View view;
  for (const int axis : permutation) {
    view.dims.push_back(dense.dims[axis]);
    view.strides.push_back(dense.strides[axis]);
  }
  return Read(source, view);
}

Tensor ReadRuns(const Tensor& source, std::span<const int64_t> starts, int64_t run, Ints dims) {
  const int64_t width = ElementBytes(source.type());
  const Tensor::Bytes from = source.ReadBytes();
  std::string to;
  to.reserve(starts.size() * run * width);
  for (const int64_t start : starts) to.append(*from, start * width, run * width);
  return Tensor::FromBytes(source.type(), std::move(dims), std::move(to));
}

Tensor WriteRuns(const Tensor& target, std::span<const int64_t> starts, int64_t run,
                 const Tensor& source) {
  Require(source.type() == target.type() && source.size() == std::ssize(starts) * run);
  const int64_t width = ElementBytes(target.type());
  const Tensor::Bytes from = source.ReadBytes();
  std::string to = *target.ReadBytes();
  const char* next = from->data();
  for (const int64_t start : starts) {
    std::copy_n(next, run * width, to.data() + start * width);
    next += run * width;
  }
  return Tensor::FromBytes(target.type(), target.dims(), std::move(to));
}

int64_t SizeBetween(const Ints& dims, size_t first, size_t last) {
  return ElementCount(std::span(dims).subspan(first, last - first));
}

}  // namespace onnxfold
