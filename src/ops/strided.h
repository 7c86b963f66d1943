// Moving elements about without looking at them, which is what most constant kernels do.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "onnxfold/ir/tensor.h"

namespace onnxfold {

// A tensor laid over the flat elements of another.
struct View {
  Ints dims;
  Ints strides;
  int64_t offset = 0;

  static View Dense(const Ints& dims);
  // Reads a tensor of dims `from` as one of dims `to`.
  static View Broadcast(const Ints& from, const Ints& to);

  // The flat position of each element, in order.
  Ints Positions() const;
};

// Throws Undecidable for strings and for types narrower than a byte.
int64_t ElementBytes(DType type);

// Takes the elements that `view` shows.
Tensor Read(const Tensor& source, const View& view);
Tensor Transposed(const Tensor& source, std::span<const int> permutation);
// Takes `run` consecutive elements from each of `starts`.
Tensor ReadRuns(const Tensor& source, std::span<const int64_t> starts, int64_t run, Ints dims);
// A copy of `target` with the elements of `source`, `run` at a time, put at each of `starts`.
Tensor WriteRuns(const Tensor& target, std::span<const int64_t> starts, int64_t run,
                 const Tensor& source);

// The product of dims[first, last).
int64_t SizeBetween(const Ints& dims, size_t first, size_t last);

}  // namespace onnxfold
