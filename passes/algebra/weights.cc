#include "passes/algebra/weights.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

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

Tensor Compute(DType type, const Ints& dims, std::function<Tensor()> compute) {
  return ElementCount(dims) <= kLargestEager ? compute()
                                             : Tensor::Deferred(type, dims, std::move(compute));
}

template <typename T>
void Multiply(const T* source, T* target, int64_t size, const Factors& factors) {
  using Array = Eigen::Array<T, Eigen::Dynamic, 1>;
  const Eigen::Index count = std::ssize(factors.values);
  const Array row = Eigen::Map<const Eigen::ArrayXd>(factors.values.data(), count).cast<T>();
  const int64_t length = count == 1 ? size : (factors.run == 1 ? count : factors.run);
  for (int64_t start = 0; start < size; start += length) {
    const Eigen::Map<const Array> from(source + start, length);
    Eigen::Map<Array> to(target + start, length);
    if (count > 1 && factors.run == 1) {
      to = from * row;
    } else {
      to = from * row[start / length % count];
    }
  }
}

template <typename T>
Tensor MultipliedAs(const Tensor& weight, const Factors& factors) {
  const Tensor::Bytes source = weight.ReadBytes();
  std::string target(source->size(), '\0');
  Multiply(reinterpret_cast<const T*>(source->data()), reinterpret_cast<T*>(target.data()),
           weight.size(), factors);
  return Tensor::FromBytes(weight.type(), weight.dims(), std::move(target));
}

Tensor Multiplied(const Tensor& weight, const Factors& factors) {
  if (weight.type() == DType::kFloat) return MultipliedAs<float>(weight, factors);
  if (weight.type() == DType::kDouble) return MultipliedAs<double>(weight, factors);
  std::vector<float> elements = weight.ToFloats();
  Multiply(elements.data(), elements.data(), weight.size(), factors);
  return Tensor::FromFloats(weight.type(), weight.dims(), elements);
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
  std::vector<double> elements = weight.ToDoubles();
  const Eigen::Map<const Eigen::ArrayXd> view(elements.data(), weight.size());
  const double before = view.abs().maxCoeff<Eigen::PropagateNaN>();
  Multiply(elements.data(), elements.data(), weight.size(), factors);
  const double after = view.abs().maxCoeff<Eigen::PropagateNaN>();
  return after <= LargestFinite(weight.type()) &&
         (largest == 0 || after >= std::min(before, SmallestPeak(weight.type())));
}

}  // namespace

std::optional<Tensor> ScaleWeight(const Tensor& weight, Factors factors) {
  if (weight.size() == 0) return weight;
  Require(weight.size() % (std::ssize(factors.values) * factors.run) == 0);
  if (!StaysInRange(weight, factors)) return std::nullopt;
  return Compute(weight.type(), weight.dims(),
                 [weight, factors = std::move(factors)] { return Multiplied(weight, factors); });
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
  return Compute(type, dims, [type, dims, axis, weights = std::move(weights)] {
    std::string bytes(ByteCount(type, dims), '\0');
    const int64_t rows = SizeBetween(dims, 0, axis);
    int64_t column = 0;
    for (const Tensor& weight : weights) {
      const Tensor::Bytes piece = weight.ReadBytes();
      const int64_t width = std::ssize(*piece) / rows;
      for (int64_t row = 0; row < rows; ++row) {
        piece->copy(&bytes[row * (std::ssize(bytes) / rows) + column], width, row * width);
      }
      column += width;
    }
    return Tensor::FromBytes(type, dims, std::move(bytes));
  });
}

}  // namespace onnxfold
