// Models that the caller holds: as a ModelProto, or serialized.
#include <unistd.h>

#include <fstream>
#include <numeric>
#include <thread>

#include "absl/strings/str_cat.h"
#include "io/tensor_proto.h"
#include "onnxfold/json.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr int64_t kWidth = 600;

Tensor Ramp(float first) {
  std::vector<float> values(kWidth);
  std::iota(values.begin(), values.end(), first);
  return Floats({kWidth}, values);
}

// A weight of each kind: in raw_data, in float_data, in a Constant node, and one that is folded.
void Fill(pb::ModelProto& model) {
  ASSERT_TRUE(model.ParseFromString(Serialized(R"(
    g (float[N,600] x) => (float[?] y) {
      node = Constant<value = float {0}>()
      a = Add(x, raw)  b = Identity(a)  c = Max(b, typed)  d = Div(node, c)
      negated = Neg(folded)  e = Min(d, negated)
      mask = Greater(x, e)  where = NonZero(mask)  rows = Transpose(where)  y = GatherND(e, rows)
    })")));
  pb::GraphProto& graph = *model.mutable_graph();
  *graph.mutable_node(0)->mutable_attribute(0)->mutable_t() = ToProto(Ramp(1));
  (*graph.add_initializer() = ToProto(Ramp(2))).set_name("raw");
  (*graph.add_initializer() = ToProto(Ramp(3))).set_name("folded");
  pb::TensorProto& typed = *graph.add_initializer();
  typed.set_name("typed");
  Describe(Ramp(4), typed);
  for (const float value : Ramp(4).ToFloats()) typed.add_float_data(value);
}

pb::ModelProto Example() {
  pb::ModelProto model;
  Fill(model);
  return model;
}

const pb::TensorProto& Initializer(const pb::ModelProto& model, const std::string& name) {
  const auto& all = model.graph().initializer();
  return all.at(
      static_cast<int>(std::ranges::find(all, name, &pb::TensorProto::name) - all.begin()));
}

const void* BufferOf(const pb::TensorProto& tensor) {
  if (tensor.has_raw_data()) return tensor.raw_data().data();
  return tensor.float_data().data();
}

void ExpectWeightsStayPut(pb::ModelProto& model) {
  const std::string original = model.SerializeAsString();
  const void* raw = BufferOf(Initializer(model, "raw"));
  const void* typed = BufferOf(Initializer(model, "typed"));
  const void* node = BufferOf(model.graph().node(0).attribute(0).t());
  const absl::StatusOr<Report> report = Optimize(model);
  ASSERT_EQ(report.status(), absl::OkStatus());
  EXPECT_EQ(BufferOf(Initializer(model, "raw")), raw);
  EXPECT_EQ(BufferOf(Initializer(model, "typed")), typed);
  EXPECT_EQ(BufferOf(Initializer(model, "node")), node);
  EXPECT_FALSE(report->after.ops.contains("Neg"));
  EXPECT_EQ(report->after.bytes, std::ssize(model.SerializeAsString()));
  EXPECT_EQ(CheckerComplaint(model.SerializeAsString()), "");
  ExpectSameResults(original, model.SerializeAsString());
}

TEST(InPlace, KeepsTheBuffersOfWeights) {
  pb::ModelProto model = Example();
  ExpectWeightsStayPut(model);
}

TEST(InPlace, KeepsThemOnAnArenaToo) {
  google::protobuf::Arena arena;
  pb::ModelProto& model = *pb::ModelProto::default_instance().New(&arena);
  Fill(model);
  ExpectWeightsStayPut(model);
}

TEST(InPlace, GivesEachShapeOfOneWeightItsData) {
  pb::ModelProto model;
  ASSERT_TRUE(model.ParseFromString(Serialized(R"(
    g (float[600] x, float[20,30] z) => (float[600] a, float[20,30] b) <int64[2] s = {20, 30}> {
      a = Add(x, w)  matrix = Reshape(w, s)  b = Add(z, matrix)
    })")));
  (*model.mutable_graph()->add_initializer() = ToProto(Ramp(1))).set_name("w");
  const std::string original = model.SerializeAsString();
  ASSERT_THAT(Optimize(model)->after.ops, ElementsAre(Pair("Add", 2)));
  ExpectSameResults(original, model.SerializeAsString());
}

TEST(InPlace, ChangesNothingOnAnError) {
  pb::ModelProto model = Example();
  const std::string original = model.SerializeAsString();
  EXPECT_TRUE(absl::IsFailedPrecondition(Optimize(model, {.make_static = true}).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(Optimize(model, {.dims = {{"M", 1}}}).status()));
  const auto throws = [](const Progress& progress) {
    return progress.stage != "save" || (throw 1, true);
  };
  EXPECT_TRUE(absl::IsInternal(Optimize(model, {.progress = throws}).status()));
  EXPECT_EQ(model.SerializeAsString(), original);
}

TEST(InPlace, ChangesNothingWheneverItIsCancelled) {
  pb::ModelProto model = Example();
  const std::string original = model.SerializeAsString();
  Options options{.dims = {{"N", 2}}, .make_static = true};
  std::vector<Progress> seen;
  for (size_t allowed = 0;; ++allowed) {
    seen.clear();
    options.progress = [&](const Progress& progress) {
      seen.push_back(progress);
      return seen.size() <= allowed;
    };
    const absl::Status status = Optimize(model, options).status();
    if (status.ok()) break;
    ASSERT_TRUE(absl::IsCancelled(status)) << status;
    ASSERT_EQ(seen.size(), allowed + 1);
    ASSERT_EQ(model.SerializeAsString(), original);
  }
  EXPECT_TRUE(std::ranges::is_sorted(seen, {}, &Progress::fraction));
  EXPECT_LE(seen.back().fraction, 1);
  std::vector<std::string_view> stages;
  for (const Progress& progress : seen) stages.push_back(progress.stage);
  stages.erase(std::ranges::unique(stages).begin(), stages.end());
  EXPECT_THAT(stages, ElementsAre("load", "simplify", "make static", "finish", "save"));
}

TEST(Buffers, MayBeReplacedByTheirResult) {
  const std::string original = Example().SerializeAsString();
  std::string bytes = original;
  EXPECT_FALSE(OptimizeBuffer(bytes, bytes, {.make_static = true}).ok());
  EXPECT_EQ(bytes, original);
  const absl::StatusOr<Report> report = OptimizeBuffer(bytes, bytes);
  ASSERT_EQ(report.status(), absl::OkStatus());
  EXPECT_EQ(report->after.bytes, std::ssize(bytes));
  ExpectSameResults(original, bytes);
}

TEST(Buffers, AreRefusedIfCutShort) {
  const std::string whole = Example().SerializeAsString();
  for (size_t length = 0; length < whole.size(); length += 499) {
    const std::string part = whole.substr(0, length);
    EXPECT_TRUE(absl::IsInvalidArgument(AnalyzeBuffer(part).status())) << length;
  }
}

TEST(Analysis, IsTheSameForAProtoAndABuffer) {
  const pb::ModelProto model = Example();
  const absl::StatusOr<Analysis> analysis = Analyze(model, {.dims = {{"N", 2}}});
  ASSERT_EQ(analysis.status(), absl::OkStatus());
  const Analysis::Extent& rows = analysis->values.back().dims->at(0);
  EXPECT_TRUE(rows.is_data_dependent);
  EXPECT_EQ(rows.max, 2 * kWidth);
  EXPECT_EQ(ToJson(*analysis),
            ToJson(*AnalyzeBuffer(model.SerializeAsString(), {.dims = {{"N", 2}}})));
}

TEST(Threads, OptimizeDifferentModelsAtOnce) {
  const Options options{.dims = {{"N", 2}}, .make_static = true, .opset = 21, .explain = true};
  const pb::ModelProto shared = Example();
  std::vector<std::string> results(4);
  {
    // No call comes before these, so whatever is set up on first use is raced for.
    std::vector<std::jthread> threads;
    for (std::string& result : results) {
      threads.emplace_back([&] {
        pb::ModelProto model = shared;
        EXPECT_TRUE(Analyze(shared, options).ok());
        EXPECT_TRUE(OptimizeBuffer(model.SerializeAsString(), result, options).ok());
        EXPECT_TRUE(Optimize(model, options).ok());
        result += model.SerializeAsString();
      });
    }
  }
  EXPECT_THAT(results, testing::Each(results[0]));
}

class ExternalData : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directories(folder);
    std::ofstream file(folder / "weights.bin", std::ios::binary);
    ForEachTensor(model, [&](pb::TensorProto& tensor) {
      if (!tensor.has_raw_data()) return;
      DataReference{"weights.bin", file.tellp(), std::ssize(tensor.raw_data())}.WriteTo(tensor);
      file << tensor.raw_data();
      tensor.clear_raw_data();
    });
  }
  void TearDown() override { fs::remove_all(folder); }

  void ExpectRightResult() {
    TensorReader reader(nullptr, DataFolder(folder));
    ForEachTensor(model, [&](pb::TensorProto& tensor) { reader.Inline(tensor); });
    ExpectSameResults(Example().SerializeAsString(), model.SerializeAsString());
  }

  fs::path folder = fs::path(testing::TempDir()) / absl::StrCat("onnxfold-data-", getpid());
  pb::ModelProto model = Example();
};

TEST_F(ExternalData, IsReadFromTheFolderAndStaysThereIfUnchanged) {
  const absl::StatusOr<Report> report = Optimize(model, {.external_data_dir = folder / ""});
  ASSERT_EQ(report.status(), absl::OkStatus());
  EXPECT_FALSE(report->after.ops.contains("Neg"));
  EXPECT_EQ(DataReference::Of(Initializer(model, "raw")).value().location, "weights.bin");
  ExpectRightResult();
}

TEST_F(ExternalData, IsOpaqueWithoutAFolder) {
  std::string bytes = model.SerializeAsString();
  const absl::StatusOr<Report> report = OptimizeBuffer(bytes, bytes);
  ASSERT_EQ(report.status(), absl::OkStatus());
  EXPECT_THAT(report->after.ops, Contains(Pair("Neg", 1)));
  EXPECT_FALSE(report->after.ops.contains("Identity"));
  EXPECT_THAT(report->notes, Contains(HasSubstr("external_data_dir")));
  EXPECT_EQ(Optimize(model, {.dims = {{"N", 1}}, .make_static = true}).status(), absl::OkStatus());
  ASSERT_TRUE(model.ParseFromString(bytes));
  ExpectRightResult();
}

TEST_F(ExternalData, IsNotTakenForAnAbsentAttribute) {
  ASSERT_TRUE(model.ParseFromString(Serialized(R"(
    g (float[2] x) => (float[2] y) <int64[1] s = {2}> {
      fill = ConstantOfShape<value = float[1] {7}>(s)  y = Add(x, fill)
    })")));
  pb::TensorProto& value =
      *model.mutable_graph()->mutable_node(0)->mutable_attribute(0)->mutable_t();
  value.clear_float_data();
  DataReference{"weights.bin"}.WriteTo(value);
  EXPECT_THAT(Optimize(model)->after.ops, ElementsAre(Pair("Add", 1), Pair("ConstantOfShape", 1)));
}

}  // namespace
}  // namespace onnxfold
