// tests/python/test_files.py tries the same from outside, with what only Python can write.
#include <unistd.h>

#include <filesystem>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "io/load.h"
#include "io/save.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/rewrite/builder.h"
#include "shape/infer.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Files : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  fs::path PathOf(const std::string& name) const { return folder_ / name; }
  int64_t FileCount() const { return std::distance(fs::directory_iterator(folder_), {}); }

 private:
  fs::path folder_ = fs::path(testing::TempDir()) / absl::StrCat("onnxfold-", getpid());
};

Tensor Weight() {
  std::vector<float> values(100'000);
  std::iota(values.begin(), values.end(), 0.0F);
  return Floats({std::ssize(values)}, values);
}

std::unique_ptr<Model> ModelWith(const Tensor& weight) {
  std::unique_ptr<Model> model = ParseModel("g (float x) => (float[?] y) { y = Add(x, x) }");
  model->SetInput(*ValueNamed(*model, "y").producer, 1, model->Constant(weight, "w"));
  InferModel(*model);
  return model;
}

TEST_F(Files, WeightsSurviveTheirFileBeingReplaced) {
  const fs::path path = PathOf("model.onnx");
  const int64_t size = Save(*ModelWith(Weight()), path);
  EXPECT_EQ(size, static_cast<int64_t>(fs::file_size(path)));
  const std::unique_ptr<Model> loaded = Load(path);
  Save(*ParseModel("g (float x) => (float y) { y = Neg(x) }"), path);
  Save(*loaded, path);
  EXPECT_EQ(*ValueNamed(*Load(path), "w").tensor(), Weight());
}

TEST_F(Files, AFailedSaveLeavesTheOldFileAndNothingElse) {
  const fs::path path = PathOf("model.onnx");
  Save(*ModelWith(Weight()), path);
  const Tensor failing =
      Tensor::Deferred(DType::kFloat, {1000}, []() -> Tensor { Fail("no space"); });
  EXPECT_THROW(Save(*ModelWith(failing), path), Error);
  EXPECT_EQ(*ValueNamed(*Load(path), "w").tensor(), Weight());
  EXPECT_EQ(FileCount(), 1);
}

TEST_F(Files, AResultTooLargeForOneFileGetsExternalData) {
  const fs::path path = PathOf("model.onnx");
  const int64_t whole = Save(*ModelWith(Weight()), path);
  EXPECT_EQ(FileCount(), 1);
  Save(*ModelWith(Weight()), path, {.largest_file = whole - 1});
  EXPECT_EQ(static_cast<int64_t>(fs::file_size(PathOf("model.onnx.data"))), Weight().byte_size());
  EXPECT_EQ(*ValueNamed(*Load(path), "w").tensor(), Weight());
}

TEST_F(Files, ATruncatedFileIsRefused) {
  const fs::path path = PathOf("model.onnx");
  const int64_t size = Save(*ModelWith(Weight()), path);
  for (int64_t length = size - 1; length >= 0;
       length -= length > 400 && length < size - 100 ? 9973 : 1) {
    fs::resize_file(path, length);
    EXPECT_THROW(Load(path), Error) << length;
  }
}

TEST(Import, NamesWhatIsWrongWithAGraph) {
  const auto fails_with = [](const char* body, const char* message) {
    EXPECT_THAT([&] { ParseModel(absl::StrCat("g (float[2] x) => (float[2] y) {", body, "}")); },
                ThrowsMessage<Error>(HasSubstr(message)));
  };
  fails_with("[n] y = Add(x, ghost)", "Add \"n\" reads \"ghost\", which nothing produces");
  fails_with("y = Neg(x) y = Abs(x)", "\"y\" is defined twice");
  fails_with("a = Neg(y) y = Add(x, a)", "depends on its own output");
  fails_with("z = Neg(x)", "nothing produces the graph output \"y\"");
  fails_with("[n] y = Softmax<axis = 1.5>(x)", "Softmax \"n\" is invalid");
}

TEST(Export, SpellsOperandsAsTheOpsetDoes) {
  const std::unique_ptr<Model> model =
      ParseModel("g (float[4] x) => (float[?,?] y) { y = Neg(x) }", 9);
  Builder builder(*model, model->graph(), 0);
  const Value* cut = builder.Slice(model->graph().inputs[0].value, {0, 1, 3});
  model->SetInput(*model->graph().result, 0, builder.Unsqueeze(cut, {0}));
  model->Erase(*ValueNamed(*model, "y").producer);
  builder.Attach();
  const std::string written = Serialized(*model);
  EXPECT_EQ(CheckerComplaint(written), "");
  ExpectSameResults(Serialized(R"(
    g (float[4] x) => (float[1,2] y) {
      cut = Slice<starts = [1], ends = [3]>(x)
      y = Unsqueeze<axes = [0]>(cut)
    })",
                               9),
                    written);
}

}  // namespace
}  // namespace onnxfold
