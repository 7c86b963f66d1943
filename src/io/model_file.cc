#include "io/model_file.h"

#include <google/protobuf/io/zero_copy_stream_impl.h>

#include <algorithm>
#include <system_error>

#include "absl/strings/ascii.h"
#include "io/model_limits.h"
#include "io/near_miss.h"
#include "io/text_decoding.h"
#include "io/text_forms.h"
#include "io/wire_reader.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

void RefuseIfTooLarge(int64_t size) {
  if (size > kLargestProto) {
    Fail("larger than the 2 GB that an ONNX file can be; weights beyond that need external data");
  }
}

std::string Drain(const InputFile& pipe) {
  constexpr int kBlock = 1 << 16;
  google::protobuf::io::FileInputStream stream(pipe.descriptor(), kBlock);
  std::string bytes;
  const void* block = nullptr;
  for (int size = 0; stream.Next(&block, &size);) {
    RefuseIfTooLarge(std::ssize(bytes) + size);
    bytes.append(static_cast<const char*>(block), size);
  }
  if (stream.GetErrno() != 0) {
    Fail("cannot read %s: %s", pipe.path().string(),
         std::generic_category().message(stream.GetErrno()));
  }
  return bytes;
}

// The tags of a binary model are control characters.
bool IsText(std::string_view head) {
  const std::string text = DecodeText(head).utf8;
  const auto is_control = [](char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); };
  return text.size() >= std::min<size_t>(head.size() / 4 + 1, 8) &&
         std::ranges::none_of(text, is_control);
}

void ReadText(const InputFile& file, pb::ModelProto& model) {
  RefuseIfTooLarge(file.size());
  std::string bytes(file.size(), '\0');
  file.Read(0, bytes);
  const DecodedText text = DecodeText(bytes);
  if (!text.is_whole) {
    Fail("line %d is neither UTF-8 nor UTF-16: if this is a model as text, save it as UTF-8",
         1 + std::ranges::count(text.utf8, '\n'));
  }
  ParseText(text.utf8, model);
}

void ReadBinary(const InputFile& file, pb::ModelProto& model) {
  RefuseIfTooLarge(file.size());
  ReadWithoutWeights(file, model);
  if (!model.has_ir_version()) Fail("not an ONNX model: it has no IR version");
}

}  // namespace

std::shared_ptr<const InputFile> OpenSeekable(const std::filesystem::path& path) {
  auto file = std::make_shared<const InputFile>(path);
  if (file->is_seekable()) return file;
  struct Drained {
    std::string bytes;
    InputFile file{InputFile::InMemory{bytes}};
  };
  const auto drained = std::make_shared<const Drained>(Drain(*file));
  return {drained, &drained->file};
}

Encoding ReadModel(const InputFile& file, pb::ModelProto& model) {
  if (file.size() == 0) Fail("the %s is empty", file.memory() ? "model" : "file");
  try {
    ReadBinary(file, model);
    return Encoding::kBinary;
  } catch (const Error&) {
    const std::string head = HeadOf(file);
    if (const auto description = DescribeNearMiss(head)) Fail("%s", *description);
    if (!IsText(head)) throw;
    model.Clear();
    ReadText(file, model);
    return Encoding::kText;
  }
}

}  // namespace onnxfold
