#include "passes/algebra/weights.h"

#include <gtest/gtest.h>

#include <numeric>

namespace onnxfold {
namespace {

// Small whole numbers, which every float type multiplies exactly.
std::vector<double> Elements(int64_t size, int period) {
  std::vector<double> elements(size);
  for (int64_t i = 0; i < size; ++i) elements[i] = static_cast<double>(i % period + 1);
  return elements;
}

// The parts start and end inside elements, runs and rows.
void ExpectInParts(const Tensor& actual, const Tensor& expected) {
  EXPECT_TRUE(actual == expected);
  for (const size_t length : {7, 1001}) {
    std::string buffer(length, '\0');
    std::string joined;
    actual.Stream(buffer, [&](std::string_view part) { joined += part; });
    EXPECT_TRUE(joined == *expected.ReadBytes()) << length;
  }
}

TEST(ScaleWeight, GivesTheSameInAnyParts) {
  const Ints dims = {10, 30, 14};
  for (const DType type : {DType::kFloat, DType::kDouble, DType::kFloat16, DType::kBfloat16}) {
    for (const auto& [count, run] : {std::pair(1, 1), {14, 1}, {30, 14}, {10, 420}}) {
      const Factors factors{Elements(count, 11), run};
      std::vector<double> elements = Elements(ElementCount(dims), 13);
      const auto scaled = ScaleWeight(Tensor::FromDoubles(type, dims, elements), factors);
      for (size_t i = 0; i < elements.size(); ++i) elements[i] *= factors.values[i / run % count];
      ASSERT_TRUE(scaled && scaled->is_deferred() && !scaled->is_indivisible());
      ExpectInParts(*scaled, Tensor::FromDoubles(type, dims, elements));
    }
  }
}

TEST(ScaleWeight, SeesAnOverflowAnywhereInALargeWeight) {
  std::vector<double> elements(100'000, 1);
  const auto scale = [&] {
    return ScaleWeight(Tensor::FromDoubles(DType::kFloat16, {100'000}, elements), {{4}});
  };
  EXPECT_TRUE(scale());
  elements[70'000] = 20'000;
  EXPECT_FALSE(scale());
}

TEST(ScaleWeight, ComputesAnIndivisibleSourceOnce) {
  const Tensor weight = Tensor::FromDoubles(DType::kFloat, {5000}, Elements(5000, 13));
  int reads = 0;
  const Tensor source = Tensor::Deferred(DType::kFloat, {5000}, [&] { return ++reads, weight; });
  std::string buffer(100, '\0');
  ScaleWeight(source, {{2}}).value_or(Tensor()).Stream(buffer, [](std::string_view) {});
  EXPECT_EQ(reads, 1);
}

TEST(ConcatWeights, GivesTheSameInAnyParts) {
  for (const int64_t rows : {1, 50}) {
    const int64_t unit = 1000 / rows;
    std::vector<Tensor> weights;
    std::vector<double> expected(6000);
    std::iota(expected.begin(), expected.end(), 0);
    for (int64_t column = 0; const int64_t width : {unit, 3 * unit, 2 * unit}) {
      std::vector<double> elements(rows * width);
      for (int64_t i = 0; i < rows * width; ++i) {
        elements[i] = expected[i / width * 6 * unit + column + i % width];
      }
      weights.push_back(Tensor::FromDoubles(DType::kFloat, {rows, width}, elements));
      column += width;
    }
    ExpectInParts(ConcatWeights(weights, 1),
                  Tensor::FromDoubles(DType::kFloat, {rows, 6 * unit}, expected));
  }
}

}  // namespace
}  // namespace onnxfold
