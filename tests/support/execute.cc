#include "tests/support/execute.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

enum class Sign : uint8_t { kMixed, kNegative, kPositive };

Tensor RandomTensor(DType type, const Ints& dims, Sign sign, std::mt19937& random) {
  std::uniform_real_distribution<double> uniform(sign == Sign::kPositive ? 1 : -2,
                                                 sign == Sign::kNegative ? -1 : 2);
  std::vector<double> values(ElementCount(dims));
  for (double& value : values) {
    value = uniform(random);
    if (!IsFloat(type)) value = value > 0 ? 1 : 0;
  }
  return Tensor::FromDoubles(type, dims, values);
}

std::string ShapesOf(const NamedTensors& tensors) {
  return absl::StrJoin(tensors, " ", [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.first, "[", absl::StrJoin(entry.second.dims(), ","), "]");
  });
}

}  // namespace

const OnnxRuntime& Runtime() {
  static const OnnxRuntime* const runtime = [] {
    auto opened = OnnxRuntime::Open();
    if (!opened.ok()) Fail("%s", opened.status().message());
    return opened->release();
  }();
  return *runtime;
}

std::vector<NamedTensors> MakeInputs(const Model& model, const Trials& trials) {
  std::vector<Dim> symbols;
  for (const Graph::Input& input : model.graph().inputs) {
    for (const Dim dim : input.value->facts.shape.value_or(Shape{})) {
      if (!dim.is_constant() && std::ranges::count(symbols, dim) == 0) symbols.push_back(dim);
    }
  }
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed, cert-msc*)
  std::vector<NamedTensors> feeds;
  const auto add = [&](Sign sign, auto size_of_symbol) {
    NamedTensors& feed = feeds.emplace_back(trials.inputs);
    for (const Graph::Input& input : model.graph().inputs) {
      if (feed.contains(input.value->name)) continue;
      Ints dims;
      for (const Dim dim : input.value->facts.shape.value_or(Shape{2, 3})) {
        const auto fixed =
            dim.is_constant() ? trials.dims.end() : trials.dims.find(dim.AsSymbol()->name);
        if (dim.is_constant() || fixed != trials.dims.end()) {
          dims.push_back(dim.is_constant() ? dim.constant() : fixed->second);
        } else {
          dims.push_back(size_of_symbol(std::ranges::find(symbols, dim) - symbols.begin()));
        }
      }
      feed[input.value->name] = RandomTensor(input.value->type(), dims, sign, random);
    }
  };
  for (const Sign sign : {Sign::kMixed, Sign::kNegative, Sign::kPositive}) {
    add(sign, [](int64_t i) { return 3 + 2 * i; });
  }
  add(Sign::kMixed, [&](int64_t i) { return 2 * (std::ssize(symbols) - i) + 6; });
  add(Sign::kMixed, [](int64_t) -> int64_t { return 4; });
  add(Sign::kMixed, [](int64_t) -> int64_t { return 1; });
  for (int64_t special = 0; special < std::ssize(symbols); ++special) {
    add(Sign::kMixed, [&](int64_t i) { return i == special ? 1 : 2 + i; });
    if (trials.tries_empty_dims)
      add(Sign::kMixed, [&](int64_t i) { return i == special ? 0 : 2 + i; });
  }
  return feeds;
}

std::string Difference(const Tensor& expected, const Tensor& actual) {
  if (expected.type() != actual.type() || expected.dims() != actual.dims()) {
    return absl::StrCat("expected ", NameOf(expected.type()), ShapesOf({{"", expected}}), ", not ",
                        NameOf(actual.type()), ShapesOf({{"", actual}}));
  }
  if (expected == actual) return {};
  if (!IsNumeric(expected.type())) return "the bytes differ";
  const double tolerance = !IsFloat(expected.type())       ? 0
                           : BitsOf(expected.type()) == 16 ? 2e-2
                                                           : 1e-4;
  const std::vector<double> want = expected.ToDoubles();
  const std::vector<double> got = actual.ToDoubles();
  for (size_t i = 0; i < want.size(); ++i) {
    const bool is_close = std::isfinite(want[i]) &&
                          std::abs(want[i] - got[i]) <= tolerance * (std::abs(want[i]) + 0.1);
    if (!is_close && want[i] != got[i] && !(std::isnan(want[i]) && std::isnan(got[i]))) {
      return absl::StrCat("element ", i, " should be ", want[i], ", not ", got[i]);
    }
  }
  return tolerance > 0 ? "" : "large integers differ";
}

void ExpectSameResults(const std::string& original, const std::string& result,
                       const Trials& trials) {
  int runs = 0;
  absl::Status last_failure;
  for (const NamedTensors& inputs : MakeInputs(*LoadSerialized(original), trials)) {
    const absl::StatusOr<NamedTensors> expected = Runtime().Run(original, inputs);
    if (!expected.ok()) {
      last_failure = expected.status();
      continue;
    }
    ++runs;
    const absl::StatusOr<NamedTensors> actual = Runtime().Run(result, inputs);
    ASSERT_TRUE(actual.ok()) << actual.status() << " on " << ShapesOf(inputs);
    for (const auto& [name, tensor] : *expected) {
      ASSERT_TRUE(actual->contains(name)) << name;
      ASSERT_EQ(Difference(tensor, actual->at(name)), "") << name << " on " << ShapesOf(inputs);
    }
  }
  EXPECT_GT(runs, 0) << "the original never ran: " << last_failure;
}

}  // namespace onnxfold
