#include <gmock/gmock.h>

#include "onnxfold/json.h"

namespace onnxfold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

TEST(OptionsAsJson, SetOnlyWhatTheyNameAndComeBack) {
  Options options{.opset = 17, .keep = {"a"}};
  ASSERT_EQ(ParseOptions(R"({"static": true, "input_shapes": {"x:0": [1, 3], "s": []},
                             "skip": "fuse-*", "opset": null, "external_data_dir": "w"})",
                         options),
            absl::OkStatus());
  EXPECT_TRUE(options.make_static);
  EXPECT_EQ(options.opset, 17);
  EXPECT_THAT(options.skip, ElementsAre("fuse-*"));
  EXPECT_THAT(options.input_shapes, ElementsAre(Pair("s", Ints{}), Pair("x:0", Ints{1, 3})));

  Options copy;
  ASSERT_EQ(ParseOptions(ToJson(options), copy), absl::OkStatus());
  EXPECT_EQ(ToJson(copy), ToJson(options));
  EXPECT_THAT(copy.keep, ElementsAre("a"));
  EXPECT_EQ(ToJson(Options()), "{}\n");
}

TEST(OptionsAsJson, NameWhatIsWrongAndChangeNothing) {
  const std::map<std::string, std::string> complaints = {
      {R"({"explain": true, "statik": true})", "did you mean \"static\""},
      {R"({"static": 1})", "\"static\": expected true or false, not 1"},
      {R"({"opset": 17.5})", "whole number"},
      {R"({"opset": 4294967313})", "whole number"},
      {R"({"dims": {"N": -1}})", "not -1"},
      {R"({"input_shapes": {"x": 3}})", "expected a list"},
      {R"({"keep": [1]})", "expected a string"},
      {"[]", "must be a JSON object"},
      {"{", "not JSON"},
  };
  for (const auto& [json, complaint] : complaints) {
    Options options;
    EXPECT_THAT(ParseOptions(json, options).message(), HasSubstr(complaint));
    EXPECT_EQ(ToJson(options), "{}\n");
  }
}

}  // namespace
}  // namespace onnxfold
