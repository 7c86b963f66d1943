#include "target/profiles.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

void ExpectComplaint(const std::string& profile, const std::string& words) {
  EXPECT_THAT([&] { LoadTarget(profile); }, ThrowsMessage<Error>(HasSubstr(words))) << profile;
}

TEST(Profiles, EachBuiltInOneSaysWhatItDescribes) {
  EXPECT_EQ(BuiltInProfiles().size(), 10);
  for (const BuiltInProfile& profile : BuiltInProfiles()) {
    const Target target = LoadTarget(std::string(profile.name));
    EXPECT_EQ(target.name, profile.name);
    EXPECT_NE(target.describes, "");
  }
  EXPECT_EQ(LoadTarget("TensorRT").name, "tensorrt");
}

TEST(Profiles, AListOfOperatorsExcludesTheOthers) {
  const Target target = LoadTarget(R"({"operators": ["Conv", "Relu"], "lacks": ["Relu"]})");
  EXPECT_TRUE(target.Has("Conv"));
  EXPECT_FALSE(target.Has("Relu"));
  EXPECT_FALSE(target.Has("Add"));
}

TEST(Profiles, ExtendingChangesOnlyWhatIsNamed) {
  const Target target = LoadTarget(R"({
    "extends": "tensorrt", "operators": ["Unique"], "lacks": ["Erf"], "max_rank": null,
    "limits": {"TopK": {"max_count": 1024}}})");
  EXPECT_TRUE(target.Has("Unique"));
  EXPECT_TRUE(target.Has("Conv"));
  EXPECT_FALSE(target.Has("Erf"));
  EXPECT_FALSE(target.Has("Compress"));
  EXPECT_EQ(target.max_rank, std::nullopt);
  EXPECT_EQ(target.LimitsOf("TopK").max_count, 1024);
  EXPECT_FALSE(target.LimitsOf("TopK").stable_ties);
}

TEST(Profiles, ListsAddToThoseOfTheBase) {
  EXPECT_THAT(LoadTarget(R"({"extends": "tvm", "avoids": ["Tile"]})").avoids,
              testing::IsSupersetOf({"If", "Tile"}));
}

TEST(Profiles, WhatWasRunIsNotInherited) {
  EXPECT_TRUE(LoadTarget("openvino").was_run);
  EXPECT_FALSE(LoadTarget("openvino-npu").was_run);
}

TEST(Profiles, AMistakeIsNamed) {
  ExpectComplaint("tensort", R"(did you mean "tensorrt")");
  ExpectComplaint("missing.json", "cannot read missing.json");
  ExpectComplaint(R"({"maxrank": 4})", R"(unknown key "maxrank" (did you mean "max_rank"?))");
  ExpectComplaint(R"({"max_rank": "4"})", R"("max_rank" must be)");
  ExpectComplaint(R"({"max_rank": 4.5})", "a whole number");
  ExpectComplaint(R"({"max_rank": true})", "a whole number");
  ExpectComplaint(R"({"max_rank": 4294967300})", "a whole number");
  ExpectComplaint(R"({"max_rank": 0})", "at least 1");
  ExpectComplaint(R"({"lacks": ["nonzero"]})", R"(did you mean "NonZero")");
  ExpectComplaint(R"({"types": ["float32"]})", R"(no type "float32")");
  ExpectComplaint(R"({"shapes": "fixed"})", "one of any, symbolic, static");
  ExpectComplaint(R"({"limits": {"TopK": {"k": 1}}})", R"(limits of TopK: unknown key "k")");
  ExpectComplaint(R"({"lacks": [], "lacks": []})", "given twice");
  ExpectComplaint(R"({"version": 2})", "has version 2");
  ExpectComplaint("{\n\"lacks\": [\n}", "line 3");
}

}  // namespace
}  // namespace onnxfold
