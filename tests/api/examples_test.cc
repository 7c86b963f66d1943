#include "absl/strings/str_join.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

using testing::Contains;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

Report ReportOn(std::string_view text, const std::vector<std::string>& only, bool asks = true) {
  Options options;
  options.only = only;
  options.examples = asks;
  std::string bytes = Serialized(text);
  return OptimizeSerialized(bytes, options).value();
}

// Such as "x; *Neg<0>; y<1>", with a star on what changes.
std::string Text(const Report::Sketch& sketch) {
  return absl::StrJoin(sketch, "; ", [](std::string* out, const Report::Box& box) {
    absl::StrAppend(out, box.kind == "changed" ? "*" : "", box.title);
    if (box.kind != "value" && !box.caption.empty()) absl::StrAppend(out, " ", box.caption);
    if (!box.inputs.empty()) absl::StrAppend(out, "<", absl::StrJoin(box.inputs, ","), ">");
  });
}

void ExpectExample(std::string_view text, const std::string& rule, std::string_view before,
                   std::string_view after) {
  const Report report = ReportOn(text, {rule});
  ASSERT_THAT(report.examples, SizeIs(1));
  EXPECT_EQ(report.examples[0].rule, rule);
  EXPECT_EQ(Text(report.examples[0].before), before);
  EXPECT_EQ(Text(report.examples[0].after), after);
}

constexpr std::string_view kIdentities = R"(
  g (float[N,2] x) => (float[N,2] y) { a = Identity(x)  b = Identity(a)  y = Relu(b) })";

TEST(Examples, AreRecordedOnlyOnRequest) {
  EXPECT_THAT(ReportOn(kIdentities, {}, false).examples, IsEmpty());
}

TEST(Examples, ShowOneRewriteOfEachRule) {
  ExpectExample(kIdentities, "remove-identity", "x; *Identity<0>; a<1>", "x; a<0>");
}

TEST(Examples, ShowTheNodesThatGoAndThoseThatCome) {
  ExpectExample(R"(g (float[2,3,4] x) => (float[3,4,2] y) {
                     a = Transpose<perm=[1,0,2]>(x)  y = Transpose<perm=[0,2,1]>(a) })",
                "merge-transposes",
                "x; *Transpose perm=[1,0,2]<0>; *Transpose perm=[0,2,1]<1>; y<2>",
                "x; *Transpose perm=[1,2,0]<0>; y<1>");
}

TEST(Examples, ShowTheTwinOfADuplicate) {
  ExpectExample("g (float[2] x) => (float[2] y) { a = Exp(x)  b = Exp(x)  y = Add(a, b) }",
                "merge-duplicates", "x; *Exp<0>; b<1>; Exp<0>", "x; Exp<0>; b<1>");
}

TEST(Examples, ShowANodeThatTheRuleLooksThrough) {
  ExpectExample(R"(g (float[2,3] x) => (float[3,2] a, float[2,3] y) {
                     a = Transpose(x)  b = Transpose(a)  y = Relu(b) })",
                "merge-transposes", "x; Transpose<0>; *Transpose<1>; b<2>", "x; b<0>");
}

TEST(Examples, ShowAFoldedConstant) {
  ExpectExample(R"(g (float[2] x) => (float[2] y) <float[2] c = {1, 2}> {
                     n = Neg(c)  y = Mul(x, n) })",
                "fold-constants", "*Neg [1,2]; n<0>", "constant [-1,-2]; n<0>");
}

TEST(Examples, ShowAnInlinedBranch) {
  const Report report = ReportOn(R"(g (float[2] x) => (float[2] y) <bool c = {1}> {
    y = If(c) <then_branch = t () => (float[2] a) { a = Exp(x) },
               else_branch = e () => (float[2] b) { b = Neg(x) }> })",
                                 {"inline-if"});
  ASSERT_THAT(report.examples, SizeIs(1));
  EXPECT_EQ(Text(report.examples[0].after), "x; *Exp<0>; y<1>");
}

TEST(Examples, AreCappedInSize) {
  const std::string name(1000, 'x');
  std::string text = absl::StrCat("g (float[2] ", name, ") => (int64[1] y) { v0 = Exp(", name, ")");
  for (int i = 0; i < 100; ++i) absl::StrAppend(&text, " v", i + 1, " = Add(v", i, ", ", name, ")");
  const Report report = ReportOn(text + " y = Shape(v100) }", {});
  ASSERT_THAT(report.examples, SizeIs(1));
  const Report::Sketch& sketch = report.examples[0].before;
  EXPECT_THAT(sketch, Contains(Field(&Report::Box::kind, "omitted")));
  EXPECT_LT(sketch.size(), 20);
  for (const Report::Box& box : sketch) EXPECT_LT(box.title.size(), 130);
}

}  // namespace
}  // namespace onnxfold
