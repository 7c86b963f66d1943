#include "tools/verify/weights.h"

#include <algorithm>
#include <cmath>

namespace onnxfold::verify {
namespace {

constexpr int64_t kSmallestWeight = 16;
constexpr int64_t kFewIsOneIn = 16;

std::map<std::string_view, const Value*> WeightsOf(const Model& model) {
  std::map<std::string_view, const Value*> weights;
  for (int id = 0; id < model.value_count(); ++id) {
    const Value& value = model.value(id);
    const bool is_quantized = value.type() == DType::kInt8 || value.type() == DType::kUint8;
    if (value.is_constant() && !value.uses.empty() && !value.name.empty() &&
        (IsFloat(value.type()) || is_quantized) && value.tensor()->size() >= kSmallestWeight) {
      weights[value.name] = &value;
    }
  }
  return weights;
}

// Empty unless they are few.
Ints ElementsThatDiffer(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type() || a.dims() != b.dims() || a == b) return {};
  const std::vector<float> x = a.ToFloats();
  const std::vector<float> y = b.ToFloats();
  double mean = 0;
  for (const float value : x) mean += std::isfinite(value) ? std::abs(value) : 0;
  mean /= static_cast<double>(x.size());
  constexpr double kBeyondRounding = 0.01;
  Ints elements;
  for (int64_t i = 0, changed = 0; i < std::ssize(x); ++i) {
    if (x[i] == y[i] || std::isnan(x[i])) continue;
    if (++changed > a.size() / kFewIsOneIn) return {};
    if (std::abs(x[i] - y[i]) <= kBeyondRounding * std::max<double>(std::abs(x[i]), mean)) continue;
    elements.push_back(i);
  }
  return elements;
}

}  // namespace

std::vector<ChangedWeight> ChangedWeights(const Model& original, const Model& result) {
  const std::map<std::string_view, const Value*> others = WeightsOf(result);
  std::vector<ChangedWeight> changed;
  for (const auto& [name, weight] : WeightsOf(original)) {
    const auto other = others.find(name);
    if (other == others.end()) continue;
    Ints elements = ElementsThatDiffer(*weight->tensor(), *other->second->tensor());
    if (!elements.empty()) changed.push_back({weight, std::move(elements)});
  }
  return changed;
}

}  // namespace onnxfold::verify
