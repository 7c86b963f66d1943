#pragma once

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <array>
#include <cstdint>
#include <string>

namespace onnxfold {

// The bytes in front of a string or message field.
inline std::string FieldHeader(int field, uint64_t length) {
  using google::protobuf::internal::WireFormatLite;
  using google::protobuf::io::CodedOutputStream;
  std::array<uint8_t, 16> header{};
  uint8_t* end = CodedOutputStream::WriteTagToArray(
      WireFormatLite::MakeTag(field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED), header.data());
  end = CodedOutputStream::WriteVarint64ToArray(length, end);
  return {header.data(), end};
}

}  // namespace onnxfold
