#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tests/support/models.h"

namespace onnxfold {
namespace {

struct Operand {
  Ints dims;
  Ints elements;
};

// The data holds 0, 1, 2, ...
struct Case {
  std::string name;
  std::string call;
  Ints data_dims;
  Operand indices;
  Operand expected;
};

std::string TypeOf(std::string_view element, const Ints& dims) {
  return dims.empty() ? std::string(element)
                      : absl::StrFormat("%s[%s]", element, absl::StrJoin(dims, ","));
}

std::string ModelOf(const Case& test, bool has_constant_data, bool has_constant_indices) {
  std::vector<std::string> inputs;
  std::vector<std::string> constants;
  const auto declare = [&](const std::string& declaration, const Ints& elements, bool is_constant) {
    if (is_constant) {
      constants.push_back(absl::StrFormat("%s = {%s}", declaration, absl::StrJoin(elements, ",")));
    } else {
      inputs.push_back(declaration);
    }
  };
  Ints data(ElementCount(test.data_dims));
  std::iota(data.begin(), data.end(), 0);
  declare(TypeOf("float", test.data_dims) + " x", data, has_constant_data);
  declare(TypeOf("int64", test.indices.dims) + " i", test.indices.elements, has_constant_indices);
  return absl::StrFormat("g (%s) => (float[] y) <%s> { y = %s(x, i) }", absl::StrJoin(inputs, ","),
                         absl::StrJoin(constants, ","), test.call);
}

const Value& ResultOf(const Model& model) { return *model.graph().results()[0]; }

class Indexing : public testing::TestWithParam<Case> {};

TEST_P(Indexing, InfersAndKeepsTheShapeWhateverIsConstant) {
  for (const bool has_constant_data : {false, true}) {
    for (const bool has_constant_indices : {false, true}) {
      std::string model = Serialized(ModelOf(GetParam(), has_constant_data, has_constant_indices));
      EXPECT_EQ(ResultOf(*LoadSerialized(model)).static_shape(), GetParam().expected.dims);
      ASSERT_TRUE(OptimizeSerialized(model).ok());
      EXPECT_EQ(ResultOf(*LoadSerialized(model)).static_shape(), GetParam().expected.dims);
    }
  }
}

TEST_P(Indexing, Folds) {
  std::string bytes = Serialized(ModelOf(GetParam(), true, true));
  ASSERT_TRUE(OptimizeSerialized(bytes).ok());
  const std::unique_ptr<Model> model = LoadSerialized(bytes);
  ASSERT_NE(ResultOf(*model).tensor(), nullptr);
  EXPECT_EQ(ResultOf(*model).tensor()->ToInts(), GetParam().expected.elements);
}

std::vector<Case> Cases() {
  const std::string batched = "GatherND<batch_dims = 1>";
  return {
      {"ScalarDropsAxis", "Gather<axis = 1>", {1, 3, 2}, {{}, {-1}}, {{1, 2}, {4, 5}}},
      {"VectorKeepsAxis", "Gather<axis = -2>", {1, 3, 2}, {{1}, {1}}, {{1, 1, 2}, {2, 3}}},
      {"MatrixAddsAxis", "Gather<axis = 1>", {2, 2}, {{1, 2}, {1, -2}}, {{2, 1, 2}, {1, 0, 3, 2}}},
      {"ScalarResult", "Gather", {3}, {{}, {2}}, {{}, {2}}},
      {"NoIndices", "Gather", {3, 2}, {{0}, {}}, {{0, 2}, {}}},
      {"NoIndicesIntoNothing", "Gather", {0, 2}, {{0}, {}}, {{0, 2}, {}}},
      {"EmptyRows", "Gather", {3, 0}, {{2}, {2, 0}}, {{2, 0}, {}}},
      {"Points", "GatherND", {2, 3}, {{2, 2}, {1, -1, 0, 1}}, {{2}, {5, 1}}},
      {"OnePoint", "GatherND", {2, 3}, {{2}, {1, 0}}, {{}, {3}}},
      {"Rows", "GatherND", {2, 2}, {{2, 1}, {-1, 0}}, {{2, 2}, {2, 3, 0, 1}}},
      {"Batches", batched, {2, 3}, {{2, 1}, {2, 0}}, {{2}, {2, 3}}},
      {"RowsInBatches", batched, {2, 2, 2}, {{2, 1, 1}, {1, 0}}, {{2, 1, 2}, {2, 3, 4, 5}}},
      {"NoPoints", "GatherND", {2, 3}, {{0, 2}, {}}, {{0}, {}}},
      {"NoBatches", batched, {0, 3}, {{0, 1}, {}}, {{0}, {}}},
      {"NoCoordinates", "GatherND", {2}, {{2, 0}, {}}, {{2, 2}, {0, 1, 0, 1}}},
      {"NoCoordinatesOnce", "GatherND", {2}, {{0}, {}}, {{2}, {0, 1}}},
      {"NoCoordinatesInBatches", batched, {2, 1}, {{2, 2, 0}, {}}, {{2, 2, 1}, {0, 0, 1, 1}}},
  };
}

INSTANTIATE_TEST_SUITE_P(EdgeCases, Indexing, testing::ValuesIn(Cases()),
                         [](const auto& test) { return test.param.name; });

TEST(Gather, LeavesAnIndexOutOfRangeToTheRuntime) {
  std::string model = Serialized(ModelOf({"", "Gather", {3}, {{1}, {3}}, {}}, true, true));
  ASSERT_TRUE(OptimizeSerialized(model).ok());
  EXPECT_NE(ResultOf(*LoadSerialized(model)).ProducedBy(Op::kGather), nullptr);
}

TEST(GatherND, NamesTheNodeWhoseIndicesAreAScalar) {
  std::string model = Serialized(R"(
    g (float[3] x, int64 i) => (float[] y) {
      [lookup] y = GatherND(x, i)
    })");
  EXPECT_THAT(OptimizeSerialized(model).status().message(),
              testing::HasSubstr("\"lookup\" has indices of rank 0"));
}

}  // namespace
}  // namespace onnxfold
