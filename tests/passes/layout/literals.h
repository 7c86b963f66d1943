// Layout operators have so many constant operands that tests are easier to read with them in place.
#pragma once

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/rewriting.h"

namespace onnxfold {

// Makes constants of operands such as #[0, 2] and #3, which are int64, and #0.5, a float. In a
// list, `end` and `front` are the open bounds of a Slice.
inline std::string operator""_onnx(const char* characters, size_t length) {
  std::string text(characters, length);
  std::string constants;
  for (size_t at = text.find('#'); at != std::string::npos; at = text.find('#', at)) {
    const bool is_list = text[at + 1] == '[';
    const size_t end = is_list ? text.find(']', at) + 1 : text.find_first_of(",)", at);
    const std::string literal =
        absl::StrReplaceAll(text.substr(at + 1, end - at - 1),
                            {{"end", "9223372036854775807"}, {"front", "-9223372036854775808"}});
    const char* kind = is_list ? "ints" : absl::StrContains(literal, '.') ? "float" : "int";
    const std::string name = absl::StrCat("literal", at);
    absl::StrAppend(&constants, name, " = Constant<value_", kind, " = ", literal, ">()\n");
    text.replace(at, end - at, name);
  }
  return text.insert(text.find("{\n") + 2, constants);
}

}  // namespace onnxfold
