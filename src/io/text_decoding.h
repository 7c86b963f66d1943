#pragma once

#include <string>
#include <string_view>

namespace onnxfold {

struct DecodedText {
  std::string utf8;
  bool is_whole = true;  // Otherwise it ends before the first byte that is not text.
};

// From UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. If every line ends in CRLF, that
// is an editor's doing, and they end in LF.
DecodedText DecodeText(std::string_view bytes);

}  // namespace onnxfold
