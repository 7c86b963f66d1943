#include "io/text_decoding.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>

#include "absl/strings/str_replace.h"

namespace onnxfold {

DecodedText DecodeText(std::string_view bytes) {
  namespace rj = rapidjson;
  rj::MemoryStream memory(bytes.data(), bytes.size());
  rj::AutoUTFInputStream<unsigned, rj::MemoryStream> input(memory);
  rj::StringBuffer output;
  bool is_valid = true;
  while (is_valid && input.Peek() != 0) {
    is_valid = rj::Transcoder<rj::AutoUTF<unsigned>, rj::UTF8<>>::Transcode(input, output);
  }
  DecodedText text{{output.GetString(), output.GetSize()},
                   is_valid && memory.Tell() == bytes.size()};
  std::string with_lf = absl::StrReplaceAll(text.utf8, {{"\r\n", "\n"}});
  if (std::ssize(text.utf8) - std::ssize(with_lf) == std::ranges::count(with_lf, '\n')) {
    text.utf8 = std::move(with_lf);
  }
  return text;
}

}  // namespace onnxfold
