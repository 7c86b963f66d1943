#include "io/text_forms.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "io/onnx_syntax.h"
#include "io/reflection.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

// Without its indent. Comments do not count.
std::string_view FirstLine(std::string_view text) {
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (!line.empty() && !line.starts_with('#')) return line;
  }
  return {};
}

}  // namespace

std::optional<TextForm> TextFormOf(const std::filesystem::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (extension == ".onnxtxt" || extension == ".onnxtext") return TextForm::kOnnxSyntax;
  if (extension == ".json" || extension == ".onnxjson") return TextForm::kJson;
  for (const char* known : {".textproto", ".txtpb", ".prototxt", ".pbtxt"}) {
    if (extension == known) return TextForm::kTextProto;
  }
  return std::nullopt;
}

void ParseText(const std::string& text, pb::ModelProto& model) {
  constexpr size_t kLongestQuote = 80;
  const std::string_view line = FirstLine(text);
  if (line.starts_with('{')) {
    ParseJsonProto(text, model);
  } else if (!absl::StrContains(text, "ir_version")) {
    Fail("not an ONNX model, but text without an ir_version that starts \"%s\"",
         line.substr(0, kLongestQuote));
  } else if (line.starts_with('<')) {
    ParseOnnxSyntax(text, model);
  } else {
    ParseTextProto(text, model);
  }
}

}  // namespace onnxfold
