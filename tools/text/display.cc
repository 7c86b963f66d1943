#include "tools/text/display.h"

#include <utf8_validity.h>

#include <algorithm>
#include <array>
#include <bit>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace onnxfold {
namespace {

// Controls, line breaks, marks of direction, and the two that XML forbids.
bool IsUnruly(uint32_t code) {
  return code <= 0x9F || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069) ||
         code == 0xFFFE || code == 0xFFFF;
}

// Of a valid character of several bytes.
uint32_t CodeOf(std::string_view character) {
  uint32_t code = character[0] & (0x7F >> character.size());
  for (const char byte : character.substr(1)) code = (code << 6) | (byte & 0x3F);
  return code;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text[0]);
    std::string_view character = text.substr(0, std::max(1, std::countl_one(first)));
    if (absl::ascii_iscntrl(first) || !utf8_range::IsStructurallyValid(character)) {
      character = text.substr(0, 1);
      absl::StrAppendFormat(&printable, "\\x%02x", first);
    } else if (character.size() > 1 && IsUnruly(CodeOf(character))) {
      absl::StrAppendFormat(&printable, "\\u%04x", CodeOf(character));
    } else {
      printable += character;
    }
    text.remove_prefix(character.size());
  }
  return printable;
}

std::string Scaled(int64_t amount, std::string_view unit) {
  static constexpr std::array kPrefixes = {"k", "M", "G", "T", "P", "E"};
  if (amount < 1000) return absl::StrCat(amount, " ", unit);
  double scaled = static_cast<double>(amount) / 1000;
  size_t prefix = 0;
  for (; scaled >= 1000; ++prefix) scaled /= 1000;
  return absl::StrFormat("%.1f %s%s", scaled, kPrefixes.at(prefix), unit);
}

}  // namespace onnxfold
