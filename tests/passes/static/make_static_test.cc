// The contract of a static result. tests/python/test_static_programs.py tries every padding rule.
#include "absl/strings/str_format.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

constexpr const char* kSelection = R"(
  g (float[5] x) => (float[?] y, float[?] doubled, float mean) <float zero = {0}> {
    m = Greater(x, zero)
    y = Compress(x, m)
    doubled = Add(y, y)
    mean = ReduceMean<keepdims = 0>(y)
  })";

constexpr const char* kCounting = R"(
  g (int64 n) => (int64[?] y) <int64 zero = {0}, int64 one = {1}> { y = Range(zero, n, one) })";

Tensor Mask(const Ints& flags) {
  return Tensor::FromInts(DType::kBool, {std::ssize(flags)}, flags);
}

std::string MadeStatic(std::string_view text, std::map<std::string, int64_t> max_rows = {}) {
  std::string bytes = Serialized(text);
  const auto report =
      OptimizeSerialized(bytes, {.make_static = true, .max_rows = std::move(max_rows)});
  EXPECT_TRUE(report.ok()) << report.status();
  EXPECT_EQ(CheckerComplaint(bytes), "");
  return bytes;
}

absl::Status Refusal(std::string_view text, int opset = 18,
                     std::map<std::string, int64_t> max_rows = {}) {
  std::string bytes = Serialized(text, opset);
  const auto report =
      OptimizeSerialized(bytes, {.make_static = true, .max_rows = std::move(max_rows)});
  EXPECT_EQ(bytes, Serialized(text, opset));
  return report.status();
}

std::map<std::string, std::vector<double>> Outputs(const std::string& model,
                                                   const NamedTensors& inputs) {
  std::map<std::string, std::vector<double>> outputs;
  const absl::StatusOr<NamedTensors> tensors = Runtime().Run(model, inputs);
  EXPECT_TRUE(tensors.ok()) << tensors.status();
  for (const auto& [name, tensor] : tensors.value_or(NamedTensors{}))
    outputs[name] = tensor.ToDoubles();
  return outputs;
}

TEST(MakeStatic, PutsValidRowsFirstAndSharesTheirCount) {
  const std::string model = MadeStatic(kSelection);
  auto outputs = Outputs(model, {{"x", Floats({5}, {-1, 4, -3, 2, -5})}});
  EXPECT_EQ(outputs.size(), 4);
  EXPECT_THAT(outputs["y"], ElementsAre(4, 2, 0, 0, 0));
  EXPECT_THAT(outputs["doubled"], ElementsAre(8, 4, 0, 0, 0));
  EXPECT_THAT(outputs["mean"], ElementsAre(3));
  EXPECT_THAT(outputs["y_count"], ElementsAre(2));
  EXPECT_THAT(
      model,
      HasSubstr(
          R"({"y":[{"axis":0,"count":"y_count"}],"doubled":[{"axis":0,"count":"y_count"}]})"));
}

TEST(MakeStatic, ReportsEachBound) {
  std::string bytes = Serialized(kSelection);
  const absl::StatusOr<Report> report = OptimizeSerialized(bytes, {.make_static = true});
  ASSERT_TRUE(report.ok());
  EXPECT_THAT(report->bounds, ElementsAre(FieldsAre(HasSubstr("Compress"), 5, HasSubstr("mask"))));
  EXPECT_THAT(report->padded_outputs.at(1), FieldsAre("doubled", 0, 5, "y_count"));
}

TEST(MakeStatic, BoundsAnExtentByTheRangeOfItsOperand) {
  const std::string model = MadeStatic(R"(
    g (float x) => (int64[?] y) <int64 zero = {0}, int64 one = {1}, float most = {3.5}> {
      clipped = Min(x, most)
      n = Cast<to = 7>(clipped)
      y = Range(zero, n, one)
    })");
  EXPECT_THAT(Outputs(model, {{"x", Floats({}, {2.5})}})["y"], ElementsAre(0, 1, 0));
  EXPECT_THAT(Outputs(model, {{"x", Floats({}, {-7})}})["y_count"], ElementsAre(0));
}

TEST(MakeStatic, ComputesOnlyTheRowsThatALaterSliceKeeps) {
  std::string bytes = Serialized(R"(
    g (float[100,8] x, bool[100] m, float[8,8] w) => (float[?,8] y) <int64[1] zero = {0}, int64[1] five = {5}> {
      rows = Compress<axis = 0>(x, m)
      product = MatMul(rows, w)
      sum = Add(product, rows)
      y = Slice(sum, zero, five)
    })");
  const absl::StatusOr<Report> report = OptimizeSerialized(bytes, {.make_static = true});
  ASSERT_TRUE(report.ok()) << report.status();
  EXPECT_EQ(report->cost.multiply_adds, 5 * 8 * 8);
}

TEST(MakeStatic, BoundsARangeByALaterSlice) {
  const std::string model = MadeStatic(R"(
    g (int64 n) => (int64[?] y) <int64 two = {2}, int64[1] zero = {0}, int64[1] three = {3}> {
      all = Range(two, n, two)
      y = Slice(all, zero, three)
    })");
  EXPECT_THAT(Outputs(model, {{"n", Int64s({}, {1000})}})["y"], ElementsAre(2, 4, 6));
  EXPECT_THAT(Outputs(model, {{"n", Int64s({}, {5})}})["y"], ElementsAre(2, 4, 0));
}

TEST(MakeStatic, BoundsARangeOfFloatsBehindAClip) {
  const std::string model = MadeStatic(R"(
    g (float x) => (float[?] y) <float zero = {0}, float half = {0.5}, float two = {2}> {
      limit = Clip(x, zero, two)
      y = Range(zero, limit, half)
    })");
  EXPECT_THAT(Outputs(model, {{"x", Floats({}, {1.25})}})["y"], ElementsAre(0, 0.5, 1, 0));
}

TEST(MakeStatic, CastsNoNanOfThePaddingToAnIndex) {
  const std::string model = MadeStatic(R"(
    g (float[3] x, bool[3] m) => (float[?] y) <float most = {2}, float[3] table = {5, 6, 7}> {
      rows = Compress(x, m)
      roots = Sqrt(rows)
      capped = Min(roots, most)
      indices = Cast<to = 7>(capped)
      y = Gather(table, indices)
    })");
  EXPECT_THAT(Outputs(model, {{"x", Floats({3}, {1, -1, 9})}, {"m", Mask({1, 0, 1})}})["y"],
              ElementsAre(6, 7, 0));
}

TEST(MakeStatic, TakesAConditionFromItsOneValidRow) {
  const std::string model = MadeStatic(R"(
    g (float[1] x, bool[3] m) => (float[1] y) {
      c = Compress(m, m)
      y = If(c) <then_branch = t () => (float[1] p) { p = Neg(x) },
                 else_branch = e () => (float[1] q) { q = Abs(x) }>
    })");
  EXPECT_THAT(Outputs(model, {{"x", Floats({1}, {2})}, {"m", Mask({0, 1, 0})}})["y"],
              ElementsAre(-2));
}

TEST(MaxRows, BoundsARangeOfFloatsBetweenTwoInputs) {
  const std::string model = MadeStatic(
      "g (float a, float b) => (float[?] y) <float step = {0.1}> { y = Range(a, b, step) }",
      {{"y", 9}});
  // In double, 0.3f / 0.1f is just over 3.
  EXPECT_THAT(Outputs(model, {{"a", Floats({}, {0})}, {"b", Floats({}, {0.3F})}})["y_count"],
              ElementsAre(4));
}

TEST(MaxRows, BoundsALengthAndNotItsEnds) {
  const NamedTensors ends = {{"a", Int64s({1}, {5})}, {"b", Int64s({1}, {7})}};
  for (const char* text : {
           R"(g (int64[1] a, int64[1] b) => (int64[?] y) <int64[8] x = {0, 1, 2, 3, 4, 5, 6, 7}> {
                y = Slice(x, a, b) })",
           R"(g (int64[1] a, int64[1] b) => (int64[?] y) <int64 one = {1}> {
                from = Squeeze(a) to = Squeeze(b) y = Range(from, to, one) })"}) {
    auto outputs = Outputs(MadeStatic(text, {{"y", 3}}), ends);
    EXPECT_THAT(outputs["y"], ElementsAre(5, 6, 0));
    EXPECT_THAT(outputs["onnxfold_overflow"], ElementsAre(0));
  }
}

TEST(MaxRows, BoundsAnExtentAndNotTheAmountsThatCancelInIt) {
  const std::string model = MadeStatic(R"(
    g (int64[2] pads) => (float[?] y) <float[4] x = {1, 2, 3, 4}> { y = Pad(x, pads) })",
                                       {{"y", 5}});
  auto outputs = Outputs(model, {{"pads", Int64s({2}, {-3, 4})}});
  EXPECT_THAT(outputs["y"], ElementsAre(4, 0, 0, 0, 0));
  EXPECT_THAT(outputs["y_count"], ElementsAre(5));
  EXPECT_THAT(outputs["onnxfold_overflow"], ElementsAre(0));
  outputs = Outputs(model, {{"pads", Int64s({2}, {2, 0})}});
  EXPECT_THAT(outputs["y"], ElementsAre(0, 0, 1, 2, 3));
  EXPECT_THAT(outputs["y_count"], ElementsAre(5));
  EXPECT_THAT(outputs["onnxfold_overflow"], ElementsAre(1));
}

TEST(MaxRows, BoundsADifferenceOrAProductOfInputs) {
  for (const auto& [op, within, beyond] : {std::tuple("Sub", 97, 96), std::tuple("Mul", 0, 1)}) {
    const std::string model = MadeStatic(
        absl::StrFormat(
            "g (int64[1] a, int64[1] b) => (float[?] y) { n = %s(a, b) y = ConstantOfShape(n) }",
            op),
        {{"y", 3}});
    const auto overflow = [&](int64_t b) {
      return Outputs(model,
                     {{"a", Int64s({1}, {100})}, {"b", Int64s({1}, {b})}})["onnxfold_overflow"];
    };
    EXPECT_THAT(overflow(within), ElementsAre(0)) << op;
    EXPECT_THAT(overflow(beyond), ElementsAre(1)) << op;
  }
}

TEST(MaxRows, KeepsIndicesInRangeOfDataThatWasCutShort) {
  const std::string model = MadeStatic(R"(
    g (float[3,2] x, bool[3] m) => (float[3,1] y) <int64[3,1] i = {0, 1, 0}> {
      rows = Compress<axis = 0>(x, m)
      y = GatherElements<axis = 1>(rows, i)
    })",
                                       {{"rows", 2}});
  auto outputs =
      Outputs(model, {{"x", Floats({3, 2}, {1, 2, 3, 4, 5, 6})}, {"m", Mask({1, 1, 1})}});
  EXPECT_THAT(outputs["y"], ElementsAre(1, 4, testing::_));
  EXPECT_THAT(outputs["onnxfold_overflow"], ElementsAre(1));
}

TEST(RandomInputs, TakeThePlaceOfRandomOperators) {
  std::string model = Serialized(R"(
    g (float[3] x, bool[3] m) => (float[?] y) {
      rows = Compress(x, m)
      noise = RandomNormalLike<scale = 2.0>(rows)
      y = Add(rows, noise)
    })");
  const absl::StatusOr<Report> report =
      OptimizeSerialized(model, {.make_static = true, .random_inputs = true});
  ASSERT_TRUE(report.ok()) << report.status();
  EXPECT_THAT(report->notes,
              testing::Contains(AllOf(HasSubstr("\"noise\""), HasSubstr("deviation 2"))));
  const NamedTensors inputs = {
      {"x", Floats({3}, {1, 2, 3})}, {"m", Mask({0, 1, 1})}, {"noise", Floats({3}, {10, 20, 30})}};
  EXPECT_THAT(Outputs(model, inputs)["y"], ElementsAre(22, 33, 0));
}

TEST(MaxRows, KeepsTheFirstRowsAndSaysWhenThereWereMore) {
  const std::string model = MadeStatic(kSelection, {{"doub*", 2}});
  auto outputs = Outputs(model, {{"x", Floats({5}, {-1, 4, -3, 2, -5})}});
  EXPECT_THAT(outputs["y"], ElementsAre(4, 2));
  EXPECT_THAT(outputs["onnxfold_overflow"], ElementsAre(0));
  outputs = Outputs(model, {{"x", Floats({5}, {-1, 4, 6, 2, 5})}});
  EXPECT_THAT(outputs["y"], ElementsAre(4, 6));
  EXPECT_THAT(outputs["y_count"], ElementsAre(2));
  EXPECT_THAT(outputs["onnxfold_overflow"], ElementsAre(1));
}

TEST(MaxRows, BoundsAnExtentThatAnInputGives) {
  const std::string model = MadeStatic(kCounting, {{"y", 3}});
  EXPECT_THAT(Outputs(model, {{"n", Int64s({}, {3})}})["onnxfold_overflow"], ElementsAre(0));
  auto outputs = Outputs(model, {{"n", Int64s({}, {4})}});
  EXPECT_THAT(outputs["y"], ElementsAre(0, 1, 2));
  EXPECT_THAT(outputs["onnxfold_overflow"], ElementsAre(1));
}

TEST(MaxRows, BoundsASumOfExtents) {
  const std::string model = MadeStatic(R"(
    g (float[4] a, float[4] b) => (float[?] y) {
      m = Cast<to = 9>(a)
      k = Cast<to = 9>(b)
      p = Compress(a, m)
      q = Compress(b, k)
      y = Concat<axis = 0>(p, q)
    })",
                                       {{"y", 3}});
  auto outputs =
      Outputs(model, {{"a", Floats({4}, {0, 1, 0, 2})}, {"b", Floats({4}, {0, 3, 4, 0})}});
  EXPECT_THAT(outputs["y"], ElementsAre(1, 2, 3));
  EXPECT_THAT(outputs["onnxfold_overflow"], ElementsAre(1));
}

TEST(MaxRows, CutsWhatALoopCarriesOnlyAtItsEndIfThatShrinks) {
  const std::string model = MadeStatic(R"(
    g (int64 n) => (float[?] y) <float[6] x = {1, 2, 3, 4, 5, 6}, bool yes = {1}, int64[1] one = {1}, int64[1] end = {9}> {
      rest = Loop<body = b (int64 i, bool go, float[?] s) => (bool again, float[?] t) {
        again = Identity(go)
        t = Slice(s, one, end)
      }>(n, yes, x)
      y = Neg(rest)
    })",
                                       {{"y", 2}});
  auto outputs = Outputs(model, {{"n", Int64s({}, {4})}});
  EXPECT_THAT(outputs["y"], ElementsAre(-5, -6));
  EXPECT_THAT(outputs["onnxfold_overflow"], ElementsAre(0));
  outputs = Outputs(model, {{"n", Int64s({}, {3})}});
  EXPECT_THAT(outputs["y"], ElementsAre(-4, -5));
  EXPECT_THAT(outputs["y_count"], ElementsAre(2));
  EXPECT_THAT(outputs["onnxfold_overflow"], ElementsAre(1));
}

TEST(Obstacles, AskForABoundOnAReshapeThatCouldTakeAnyShape) {
  EXPECT_THAT(Refusal("g (float[4096] x, int64[3] to) => (float[?,?,?] y) { y = Reshape(x, to) }")
                  .message(),
              HasSubstr("--max-rows y=N"));
}

TEST(MaxRows, RejectsAGlobThatMatchesNothing) {
  const absl::Status status = Refusal(kSelection, 18, {{"boxes*", 2}});
  EXPECT_TRUE(absl::IsInvalidArgument(status));
  EXPECT_THAT(status.message(), HasSubstr("no computed value is named \"boxes*\""));
}

TEST(Obstacles, AreAllListedInOneRunWithTheirRemedies) {
  const absl::Status status = Refusal(R"(
    g (int64 n, float[4,4] x, bool[4] m) => (int64[?] y, float det, float[?,?] z)
      <int64 zero = {0}, int64 one = {1}> {
      [counter] y = Range(zero, n, one)
      rows = Compress<axis = 0>(x, m)
      [volume] det = Det(rows)
      lengths = Shape<start = 1>(rows)
      each = Concat<axis = 0>(lengths, lengths, lengths, lengths)
      [reversal] z = ReverseSequence(rows, each)
    })");
  EXPECT_TRUE(absl::IsFailedPrecondition(status));
  EXPECT_THAT(status.message(), AllOf(HasSubstr("\"counter\" has an extent with no provable bound"),
                                      HasSubstr("--max-rows y=N"), HasSubstr("\"volume\""),
                                      HasSubstr("\"reversal\"")));
}

TEST(Obstacles, NameEachOpenInput) {
  EXPECT_THAT(
      Refusal("g (float[B,3] x, bool[?] m) => (float[?,3] y) { y = Compress<axis = 0>(x, m) }")
          .message(),
      AllOf(HasSubstr("--input-shape x:B,3"), HasSubstr("--input-shape m:N")));
}

TEST(Obstacles, IncludeTheOperatorsBehindAnOpenInput) {
  const absl::Status status = Refusal(R"(
    g (float[N,4] x, bool[N] m, int64 n) => (float det, int64[?] y, float[?,7] z)
      <int64 zero = {0}, int64 one = {1}, int64[2] sevens = {-1, 7}> {
      rows = Compress<axis = 0>(x, m)
      [volume] det = Det(rows)
      [counter] y = Range(zero, n, one)
      [choosy] z = Reshape(x, sevens)
    })");
  EXPECT_THAT(status.message(),
              AllOf(HasSubstr("--input-shape x:N,4"), HasSubstr("\"volume\""),
                    HasSubstr("--max-rows y=N"), testing::Not(HasSubstr("choosy"))));
}

TEST(Obstacles, NameTheOpsetThatIsNeeded) {
  EXPECT_THAT(
      Refusal("g (float[4] x, bool[4] m) => (float[?] y) { y = Compress(x, m) }", 9).message(),
      HasSubstr("--opset 11"));
}

}  // namespace
}  // namespace onnxfold
