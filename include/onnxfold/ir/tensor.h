#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "onnxfold/ir/dtype.h"
#include "onnxfold/ir/file.h"

#pragma GCC visibility push(default)
namespace onnxfold {

using Ints = std::vector<int64_t>;

// The number of elements. Throws Undecidable on a negative dim or an overflow.
int64_t ElementCount(std::span<const int64_t> dims);
// The size of their raw_data.
int64_t ByteCount(DType type, std::span<const int64_t> dims);

// An immutable constant, cheap to copy. Its elements are laid out as in TensorProto.raw_data, and
// are in memory, still in a file, or not yet computed. Only the first kind keeps memory in use.
class Tensor {
 public:
  using Bytes = std::shared_ptr<const std::string>;
  using PartReader =
      std::function<void(std::span<const Tensor> sources, int64_t offset, std::span<char> into)>;

  Tensor() = default;

  static Tensor FromBytes(DType type, Ints dims, std::string bytes);
  static Tensor FromFile(DType type, Ints dims, FileRange range);
  static Tensor FromStrings(Ints dims, std::vector<std::string> strings);
  // `compute` runs at each read, which for a weight is once, as the model is saved, and then on any
  // thread. It must give a tensor of this type and size. `sources` are the tensors that it reads:
  // at the end of a long chain of deferred ones, it runs at once instead.
  static Tensor Deferred(DType type, Ints dims, std::function<Tensor()> compute,
                         std::span<const Tensor> sources = {});
  // The same where `read` can compute any range of the bytes, so that all need never be in memory.
  static Tensor DeferredInParts(DType type, Ints dims, PartReader read,
                                std::vector<Tensor> sources);
  // These convert as Cast does, and throw Undecidable unless the type IsNumeric.
  static Tensor FromInts(DType type, Ints dims, std::span<const int64_t> values);
  static Tensor FromDoubles(DType type, Ints dims, std::span<const double> values);
  static Tensor FromFloats(DType type, Ints dims, std::span<const float> values);

  DType type() const { return type_; }
  const Ints& dims() const { return dims_; }
  int rank() const { return static_cast<int>(dims_.size()); }
  int64_t size() const { return size_; }
  int64_t byte_size() const;
  bool is_deferred() const;
  // Whether reading any of it takes as long as reading all of it.
  bool is_indivisible() const;
  // Null unless the elements are still where they were loaded from.
  const FileRange* file_range() const;

  Bytes ReadBytes() const;
  // Fills `into` with the bytes from `offset` on, of which there must be enough.
  void ReadPart(int64_t offset, std::span<char> into) const;
  // Hands over the bytes in order, without holding all of a file's at once.
  void Stream(std::span<char> buffer, absl::FunctionRef<void(std::string_view)> consume) const;
  // The first bytes, which mostly tell two tensors apart.
  std::string ReadPrefix(int64_t length) const;
  const std::vector<std::string>& strings() const;
  // These throw Undecidable unless the type IsNumeric, and ToInts unless every value fits.
  Ints ToInts() const;
  std::vector<double> ToDoubles() const;
  std::vector<float> ToFloats() const;
  // The value of every element, if they are numbers, at least one, and all the same bit for bit.
  std::optional<double> Splat() const;

  // The same elements under other dims.
  Tensor Reshaped(Ints dims) const;

  // Bit for bit: NaN equals itself, and 0.0 is not -0.0.
  friend bool operator==(const Tensor& a, const Tensor& b);

 private:
  struct Storage;

  Tensor(DType type, Ints dims, Storage storage);
  template <typename From>
  static Tensor Encode(DType type, Ints dims, std::span<const From> values);
  template <typename To>
  std::vector<To> Decode() const;

  DType type_ = DType::kUndefined;
  Ints dims_;
  int64_t size_ = 0;
  std::shared_ptr<const Storage> storage_;
};

}  // namespace onnxfold
#pragma GCC visibility pop
