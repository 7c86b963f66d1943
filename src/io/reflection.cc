#include "io/reflection.h"

#include "io/text_forms.h"
#include "onnxfold/ir/error.h"

#ifdef ONNX_USE_LITE_PROTO

namespace onnxfold {
namespace {

[[noreturn]] void FailWithoutReflection(std::string_view what) {
  Fail("this onnxfold is built on lite protobuf, which cannot %s", what);
}

}  // namespace

void ParseTextProto(const std::string&, pb::ModelProto&) {
  FailWithoutReflection("read textproto");
}
void ParseJsonProto(const std::string&, pb::ModelProto&) { FailWithoutReflection("read JSON"); }
std::string PrintText(pb::ModelProto, TextForm) { FailWithoutReflection("write text"); }

}  // namespace onnxfold

#else

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/field_comparator.h>
#include <google/protobuf/util/message_differencer.h>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "io/model_limits.h"
#include "io/onnx_syntax.h"

namespace onnxfold {
namespace {

namespace protobuf = google::protobuf;
using Differencer = protobuf::util::MessageDifferencer;

class FirstError : public protobuf::io::ErrorCollector {
 public:
  void RecordError(int line, protobuf::io::ColumnNumber, std::string_view message) override {
    if (text_.empty()) text_ = absl::StrFormat("line %d: %s", line + 1, message);
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

std::string PrintJson(const pb::ModelProto& model) {
  std::string text;
  const absl::Status status = protobuf::json::MessageToJsonString(
      model, &text, {.add_whitespace = true, .preserve_proto_field_names = true});
  if (!status.ok()) Fail("%s", status.message());
  // Python would read an integer, which has no sign.
  return absl::StrReplaceAll(text, {{" -0\n", " -0.0\n"}, {" -0,\n", " -0.0,\n"}});
}

std::string Print(pb::ModelProto& model, TextForm form) {
  if (form == TextForm::kOnnxSyntax) return PrintOnnxSyntax(model);
  if (form == TextForm::kJson) return PrintJson(model);
  std::string text;
  if (!protobuf::TextFormat::PrintToString(model, &text)) Fail("protobuf cannot print it");
  return text;
}

// ONNX's syntax has these only for the model as a whole, if at all. None affects a result.
class Notes : public Differencer::IgnoreCriteria {
  bool IsIgnored(const protobuf::Message&, const protobuf::Message&,
                 const protobuf::FieldDescriptor* field,
                 const std::vector<Differencer::SpecificField>&) override {
    return field->name() == "doc_string" || field->name() == "metadata_props" ||
           field->name() == "denotation" ||
           (field->name() == "value_info" &&
            field->containing_type() == pb::FunctionProto::descriptor());
  }
};

void RequireSame(const pb::ModelProto& model, const pb::ModelProto& read_back) {
  std::string differences;
  {
    protobuf::util::DefaultFieldComparator numbers;
    numbers.set_treat_nan_as_equal(true);
    Differencer differencer;
    differencer.set_field_comparator(&numbers);
    differencer.set_message_field_comparison(Differencer::EQUIVALENT);
    differencer.AddIgnoreCriteria(std::make_unique<Notes>());
    differencer.set_report_ignores(false);
    differencer.ReportDifferencesToString(&differences);
    if (differencer.Compare(model, read_back)) return;
  }
  // Each line is "verb: path: values".
  const std::vector<std::string_view> parts = absl::StrSplit(differences, absl::MaxSplits(": ", 2));
  Fail("it would lose %s", parts.at(1));
}

}  // namespace

void ParseTextProto(const std::string& text, pb::ModelProto& model) {
  FirstError error;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(kDeepestMessage);
  if (!parser.ParseFromString(text, &model)) Fail("not a valid textproto, %s", error.text());
}

void ParseJsonProto(const std::string& text, pb::ModelProto& model) {
  const absl::Status status = protobuf::json::JsonStringToMessage(text, &model);
  if (!status.ok()) Fail("JSON, but not an ONNX model: %s", status.message());
}

std::string PrintText(pb::ModelProto model, TextForm form) {
  model.DiscardUnknownFields();
  try {
    std::string text = Print(model, form);
    pb::ModelProto read_back;
    ParseText(text, read_back);
    RequireSame(model, read_back);
    return text;
  } catch (const Error& error) {
    Fail("that form of text cannot hold the result, so write .onnx or .textproto (%s)",
         error.what());
  }
}

}  // namespace onnxfold

#endif
