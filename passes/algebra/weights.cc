#include "passes/algebra/weights.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstring>

#include "onnxfold/dim/dim.h"
#include "ops/strided.h"

namespace onnxfold {
namespace {

// Up to here a result is computed at once, so that equal ones are merged.
constexpr int64_t kLargestEager = 4096;

double LargestFinite(DType type) {
  if (type == DType::kDouble) return std::numeric_limits<double>::max();
  return type == DType::kFloat16 ? 65504 : 0x1.fep127;
}

// Below this, the largest weight would leave the smaller ones too few digits.
double SmallestPeak(DType type) { return type == DType::kFloat16 ? 0x1p-10 : 0x1p-100; }

Tensor Compute(DType type, const Ints& dims, std::vector<Tensor> sources, Tensor::PartReader read) {
  const Tensor result = Tensor::DeferredInParts(type, dims, std::move(read), std::move(sources));
  return result.size() <= kLargestEager ? Tensor::FromBytes(type, dims, *result.ReadBytes())
                                        : result;
}

template <typename T>
using Array = Eigen::Array<T, Eigen::Dynamic, 1>;

// `elements` are those of a weight from position `first` on.
template <typename T>
void Multiply(Array<T>& elements, int64_t first, const Factors& factors) {
  const Eigen::Index count = std::ssize(factors.values);
  if (count == 1) {
    elements *= static_cast<T>(factors.values[0]);
    return;
  }
  const Eigen::Map<const Eigen::ArrayXd> values(factors.values.data(), count);
  const int64_t period = factors.run == 1 ? count : factors.run;
  for (int64_t done = 0, length = 0; done < elements.size(); done += length) {
    const int64_t position = first + done;
    length = std::min(period - position % period, elements.size() - done);
    if (factors.run == 1) {
      elements.segment(done, length) *= values.segment(position % count, length).cast<T>();
    } else {
      elements.segment(done, length) *= static_cast<T>(values[position / period % count]);
    }
  }
}

template <typename T>
Array<T> ReadElements(const Tensor& weight, int64_t first, int64_t count) {
  Array<T> elements(count);
  weight.ReadPart(first * sizeof(T), {reinterpret_cast<char*>(elements.data()), count * sizeof(T)});
  return elements;
}

// `into` may start and end inside an element.
template <typename T>
void ReadScaled(const Tensor& weight, const Factors& factors, int64_t offset,
                std::span<char> into) {
  constexpr int64_t kWidth = sizeof(T);
  const int64_t first = offset / kWidth;
  const int64_t end = (offset + std::ssize(into) + kWidth - 1) / kWidth;
  Array<T> elements = ReadElements<T>(weight, first, end - first);
  if constexpr (std::is_floating_point_v<T>) {
    Multiply(elements, first, factors);
  } else {
    Array<float> wide = elements.template cast<float>();
    Multiply(wide, first, factors);
    elements = wide.cast<T>();
  }
  std::memcpy(into.data(), reinterpret_cast<char*>(elements.data()) + offset % kWidth, into.size());
}

// Calls `visit` with a value of the C++ type that holds one element.
auto VisitFloatType(DType type, auto visit) {
  if (type == DType::kFloat) return visit(float{});
  if (type == DType::kDouble) return visit(double{});
  if (type == DType::kFloat16) return visit(Eigen::half{});
  Require(type == DType::kBfloat16);
  return visit(Eigen::bfloat16{});
}

// The largest magnitude before and after scaling. Either may be NaN.
std::pair<double, double> Peaks(const Tensor& weight, const Factors& factors) {
  const int64_t step = weight.is_indivisible() ? weight.size() : int64_t{32} * 1024;
  double before = 0;
  double after = 0;
  for (int64_t first = 0; first < weight.size() && !std::isnan(after); first += step) {
    const int64_t count = std::min(step, weight.size() - first);
    Array<double> elements = VisitFloatType(weight.type(), [&]<typename T>(T) -> Array<double> {
      return ReadElements<T>(weight, first, count).template cast<double>();
    });
    before = std::max(elements.abs().maxCoeff<Eigen::PropagateNaN>(), before);
    Multiply(elements, first, factors);
    after = std::max(elements.abs().maxCoeff<Eigen::PropagateNaN>(), after);
  }
  return {before, after};
}

bool StaysInRange(const Tensor& weight, const Factors& factors) {
  const Eigen::Map<const Eigen::ArrayXd> values(factors.values.data(), std::ssize(factors.values));
  const double largest = values.abs().maxCoeff<Eigen::PropagateNaN>();
  if (!(largest <= LargestFinite(DType::kFloat))) return false;
  // A large weight is not read for the sake of modest factors: it would have to be near the limit
  // of float already.
  if (weight.size() > kLargestEager && weight.type() != DType::kFloat16 && largest >= 0x1p-16 &&
      largest <= 0x1p16) {
    return true;
  }
  const auto [before, after] = Peaks(weight, factors);
  return after <= LargestFinite(weight.type()) &&
         (largest == 0 || after >= std::min(before, SmallestPeak(weight.type())));
}

// Each of `rows` rows of the result holds a row of every weight in turn.
void ReadJoined(std::span<const Tensor> weights, int64_t rows, int64_t offset,
                std::span<char> into) {
  int64_t row_size = 0;
  for (const Tensor& weight : weights) row_size += weight.byte_size() / rows;
  int64_t column = 0;
  for (const Tensor& weight : weights) {
    const int64_t width = weight.byte_size() / rows;
    const auto bytes_before = [&](int64_t position) {
      return position / row_size * width +
             std::clamp<int64_t>(position % row_size - column, 0, width);
    };
    const int64_t first = bytes_before(offset);
    const int64_t end = bytes_before(offset + std::ssize(into));
    const Array<char> bytes = ReadElements<char>(weight, first, end - first);
    for (int64_t next = first, length = 0; next < end; next += length) {
      length = std::min(width - next % width, end - next);
      const int64_t position = next / width * row_size + column + next % width;
      std::memcpy(&into[position - offset], &bytes[next - first], length);
    }
    column += width;
  }
}

}  // namespace

std::optional<Tensor> ScaleWeight(const Tensor& weight, Factors factors) {
  if (weight.size() == 0) return weight;
  Require(weight.size() % (std::ssize(factors.values) * factors.run) == 0);
  if (!StaysInRange(weight, factors)) return std::nullopt;
  const auto read = VisitFloatType(weight.type(), []<typename T>(T) { return ReadScaled<T>; });
  return Compute(weight.type(), weight.dims(), {weight},
                 [read, factors = std::move(factors)](auto sources, int64_t offset, auto into) {
                   read(sources[0], factors, offset, into);
                 });
}

std::optional<Tensor> EncodeFinite(DType type, Ints dims, const std::vector<double>& values) {
  const auto fits = [&](double value) { return std::abs(value) <= LargestFinite(type); };
  if (!std::ranges::all_of(values, fits)) return std::nullopt;
  return Tensor::FromDoubles(type, std::move(dims), values);
}

Tensor ConcatWeights(std::vector<Tensor> weights, int axis) {
  const DType type = weights[0].type();
  Ints dims = weights[0].dims();
  dims[axis] = 0;
  for (const Tensor& weight : weights) dims[axis] += weight.dims()[axis];
  return Compute(type, dims, std::move(weights),
                 [rows = SizeBetween(dims, 0, axis)](auto sources, int64_t offset, auto into) {
                   ReadJoined(sources, rows, offset, into);
                 });
}

}  // namespace onnxfold
