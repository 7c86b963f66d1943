#include "onnxfold/ir/tensor.h"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>
#include <variant>

#include "onnxfold/dim/dim.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {

static_assert(std::endian::native == std::endian::little, "raw_data is little-endian");

struct Tensor::Storage {
  using Whole = std::function<Tensor()>;
  struct InParts {
    PartReader read;
    std::vector<Tensor> sources;
  };

  // The same tensor, with what is indivisible about it computed.
  static Tensor Divisible(const Tensor& tensor) {
    const auto* compute = std::get_if<Whole>(&tensor.storage_->data);
    if (compute == nullptr) return tensor;
    const Tensor computed = (*compute)();
    if (computed.type_ != tensor.type_ || computed.size_ != tensor.size_) {
      FailInternally("a deferred tensor came out with another type or size");
    }
    return computed.Reshaped(tensor.dims_);
  }

  static std::string ReadAll(InParts parts, int64_t size) {
    constexpr int64_t kPart = int64_t{256} * 1024;
    for (Tensor& source : parts.sources) source = Divisible(source);
    std::string bytes(size, '\0');
    for (int64_t done = 0; done < size; done += kPart) {
      parts.read(parts.sources, done, std::span(bytes).subspan(done, std::min(kPart, size - done)));
    }
    return bytes;
  }

  static int DepthAbove(std::span<const Tensor> sources) {
    int depth = 0;
    for (const Tensor& source : sources) depth = std::max(depth, source.storage_->depth);
    return depth + 1;
  }

  std::variant<std::string, std::vector<std::string>, FileRange, Whole, InParts> data;
  int depth = 0;  // How many deferred tensors a read recurses through.
};

namespace {

constexpr int kDeepestDeferral = 16;

// Calls `visit` with a value of the C++ type that holds one element.
template <typename Visitor>
auto VisitElementType(DType type, Visitor visit) {
  switch (type) {
    case DType::kFloat:
      return visit(float{});
    case DType::kDouble:
      return visit(double{});
    case DType::kFloat16:
      return visit(Eigen::half{});
    case DType::kBfloat16:
      return visit(Eigen::bfloat16{});
    case DType::kInt8:
      return visit(int8_t{});
    case DType::kInt16:
      return visit(int16_t{});
    case DType::kInt32:
      return visit(int32_t{});
    case DType::kInt64:
      return visit(int64_t{});
    case DType::kUint8:
      return visit(uint8_t{});
    case DType::kUint16:
      return visit(uint16_t{});
    case DType::kUint32:
      return visit(uint32_t{});
    case DType::kUint64:
      return visit(uint64_t{});
    case DType::kBool:
      return visit(bool{});
    default:
      throw Undecidable();
  }
}

template <typename To, typename From>
To Convert(From value) {
  if constexpr (!std::is_arithmetic_v<From>) {
    return Convert<To>(static_cast<float>(value));
  } else if constexpr (!std::is_arithmetic_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
      // ONNX leaves the result undefined out of range, so it is the runtime's to choose.
      const double whole = std::trunc(value);
      Require(whole >= static_cast<double>(std::numeric_limits<To>::min()) &&
              whole < std::ldexp(1.0, std::numeric_limits<To>::digits));
    }
    return static_cast<To>(value);
  }
}

// Without holding a whole weight. Each part is a whole number of elements.
bool AllParts(const Tensor& tensor,
              absl::FunctionRef<bool(int64_t offset, std::string_view part)> holds) {
  constexpr int64_t kPart = int64_t{256} * 1024;
  std::string buffer(std::min(kPart, tensor.byte_size()), '\0');
  int64_t offset = 0;
  bool all_hold = true;
  tensor.Stream(buffer, [&](std::string_view part) {
    all_hold = all_hold && holds(std::exchange(offset, offset + std::ssize(part)), part);
  });
  return all_hold;
}

}  // namespace

int64_t ElementCount(std::span<const int64_t> dims) {
  Require(std::ranges::all_of(dims, [](int64_t dim) { return dim >= 0; }));
  if (std::ranges::count(dims, 0) > 0) return 0;
  Dim count = 1;
  for (const int64_t dim : dims) count = count * dim;
  return count.constant();
}

int64_t ByteCount(DType type, std::span<const int64_t> dims) {
  return CeilDiv(Dim(ElementCount(dims)) * BitsOf(type), 8).constant();
}

Tensor::Tensor(DType type, Ints dims, Storage storage)
    : type_(type),
      dims_(std::move(dims)),
      size_(ElementCount(dims_)),
      storage_(std::make_shared<const Storage>(std::move(storage))) {}

Tensor Tensor::FromBytes(DType type, Ints dims, std::string bytes) {
  Require(type != DType::kString && std::ssize(bytes) == ByteCount(type, dims));
  return {type, std::move(dims), {std::move(bytes)}};
}

Tensor Tensor::FromFile(DType type, Ints dims, FileRange range) {
  return {type, std::move(dims), {std::move(range)}};
}

Tensor Tensor::FromStrings(Ints dims, std::vector<std::string> strings) {
  Require(std::ssize(strings) == ElementCount(dims));
  return {DType::kString, std::move(dims), {std::move(strings)}};
}

Tensor Tensor::Deferred(DType type, Ints dims, std::function<Tensor()> compute,
                        std::span<const Tensor> sources) {
  const Tensor deferred(type, std::move(dims), {std::move(compute), Storage::DepthAbove(sources)});
  return deferred.storage_->depth > kDeepestDeferral ? Storage::Divisible(deferred) : deferred;
}

Tensor Tensor::DeferredInParts(DType type, Ints dims, PartReader read,
                               std::vector<Tensor> sources) {
  const int depth = Storage::DepthAbove(sources);
  Storage::InParts parts{std::move(read), sources};
  // Each part would compute an indivisible source anew.
  if (depth <= kDeepestDeferral && std::ranges::none_of(sources, &Tensor::is_indivisible)) {
    return {type, std::move(dims), {std::move(parts), depth}};
  }
  const auto compute = [type, dims, parts = std::move(parts)] {
    return FromBytes(type, dims, Storage::ReadAll(parts, ByteCount(type, dims)));
  };
  return Deferred(type, std::move(dims), compute, sources);
}

template <typename From>
Tensor Tensor::Encode(DType type, Ints dims, std::span<const From> values) {
  std::string bytes = VisitElementType(type, [&]<typename To>(To) {
    std::string encoded(values.size() * sizeof(To), '\0');
    char* next = encoded.data();
    for (const From value : values) {
      const To element = Convert<To>(value);
      std::memcpy(next, &element, sizeof(To));
      next += sizeof(To);
    }
    return encoded;
  });
  return FromBytes(type, std::move(dims), std::move(bytes));
}

Tensor Tensor::FromInts(DType type, Ints dims, std::span<const int64_t> values) {
  return Encode(type, std::move(dims), values);
}

Tensor Tensor::FromDoubles(DType type, Ints dims, std::span<const double> values) {
  return Encode(type, std::move(dims), values);
}

Tensor Tensor::FromFloats(DType type, Ints dims, std::span<const float> values) {
  return Encode(type, std::move(dims), values);
}

int64_t Tensor::byte_size() const {
  if (type_ != DType::kString) return (size_ * BitsOf(type_) + 7) / 8;
  int64_t total = 0;
  for (const std::string& text : strings()) total += std::ssize(text) + 1;
  return total;
}

bool Tensor::is_deferred() const { return storage_->depth > 0; }

bool Tensor::is_indivisible() const {
  return std::holds_alternative<Storage::Whole>(storage_->data);
}

const FileRange* Tensor::file_range() const { return std::get_if<FileRange>(&storage_->data); }

Tensor::Bytes Tensor::ReadBytes() const {
  Require(type_ != DType::kString);
  if (const auto* bytes = std::get_if<std::string>(&storage_->data)) return {storage_, bytes};
  if (is_indivisible()) return Storage::Divisible(*this).ReadBytes();
  if (const auto* parts = std::get_if<Storage::InParts>(&storage_->data)) {
    return std::make_shared<const std::string>(Storage::ReadAll(*parts, byte_size()));
  }
  return std::make_shared<const std::string>(ReadPrefix(byte_size()));
}

void Tensor::ReadPart(int64_t offset, std::span<char> into) const {
  if (into.empty()) return;
  if (const FileRange* range = file_range()) {
    range->file->Read(range->offset + offset, into);
  } else if (const auto* parts = std::get_if<Storage::InParts>(&storage_->data)) {
    parts->read(parts->sources, offset, into);
  } else {
    ReadBytes()->copy(into.data(), into.size(), offset);
  }
}

std::string Tensor::ReadPrefix(int64_t length) const {
  std::string bytes(std::min(length, byte_size()), '\0');
  ReadPart(0, bytes);
  return bytes;
}

void Tensor::Stream(std::span<char> buffer,
                    absl::FunctionRef<void(std::string_view)> consume) const {
  if (is_indivisible()) return consume(*ReadBytes());
  for (int64_t done = 0; done < byte_size(); done += std::ssize(buffer)) {
    const std::span<char> part = buffer.first(std::min(std::ssize(buffer), byte_size() - done));
    ReadPart(done, part);
    consume({part.data(), part.size()});
  }
}

const std::vector<std::string>& Tensor::strings() const {
  return std::get<std::vector<std::string>>(storage_->data);
}

template <typename To>
std::vector<To> Tensor::Decode() const {
  return VisitElementType(type_, [&]<typename From>(From) {
    // A file may hold any byte for a bool.
    using Stored = std::conditional_t<std::is_same_v<From, bool>, uint8_t, From>;
    const Bytes bytes = ReadBytes();
    std::vector<To> values(size_);
    const char* next = bytes->data();
    for (To& value : values) {
      Stored element;
      std::memcpy(static_cast<void*>(&element), next, sizeof(Stored));
      next += sizeof(Stored);
      if constexpr (std::is_same_v<From, uint64_t> && std::is_integral_v<To>) {
        Require(std::in_range<To>(element));
      }
      value = Convert<To>(static_cast<From>(element));
    }
    return values;
  });
}

Ints Tensor::ToInts() const { return Decode<int64_t>(); }
std::vector<double> Tensor::ToDoubles() const { return Decode<double>(); }
std::vector<float> Tensor::ToFloats() const { return Decode<float>(); }

std::optional<double> Tensor::Splat() const {
  if (!IsNumeric(type_) || size_ == 0) return std::nullopt;
  const size_t width = BitsOf(type_) / 8;
  constexpr int64_t kGlance = 64;
  const std::string prefix = ReadPrefix(kGlance);
  const auto repeats = [&](int64_t /*offset*/, std::string_view bytes) {
    return bytes.starts_with(std::string_view(prefix).substr(0, width)) &&
           bytes.substr(width) == bytes.substr(0, bytes.size() - width);
  };
  if (!repeats(0, prefix) || (byte_size() > kGlance && !AllParts(*this, repeats))) {
    return std::nullopt;
  }
  return FromBytes(type_, {}, prefix.substr(0, width)).ToDoubles()[0];
}

Tensor Tensor::Reshaped(Ints dims) const {
  Require(ElementCount(dims) == size_);
  Tensor reshaped = *this;
  reshaped.dims_ = std::move(dims);
  return reshaped;
}

bool operator==(const Tensor& a, const Tensor& b) {
  if (a.type_ != b.type_ || a.dims_ != b.dims_) return false;
  if (a.storage_ == b.storage_) return true;
  if (a.type_ == DType::kString) return a.strings() == b.strings();
  if (b.is_indivisible()) return *a.ReadBytes() == *b.ReadBytes();
  std::string other;
  return AllParts(a, [&](int64_t offset, std::string_view part) {
    other.resize(part.size());
    b.ReadPart(offset, other);
    return part == other;
  });
}

}  // namespace onnxfold
