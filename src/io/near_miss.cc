#include "io/near_miss.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "io/text_decoding.h"

namespace onnxfold {
namespace {

using std::string_view_literals::operator""sv;

struct Signature {
  size_t offset;
  std::string_view bytes;
  std::string_view description;
};

constexpr std::string_view kWebPage = "a web page: the download probably failed";
constexpr std::string_view kPickle =
    "a pickle or a PyTorch checkpoint, not an ONNX model: export one with torch.onnx.export";
constexpr std::string_view kCompressed = "a compressed file, not an ONNX model: unpack it first";

// In lower case, after any white space.
constexpr auto kPlaceholders = std::to_array<Signature>({
    {0, "version https://git-lfs", "a Git LFS pointer: fetch the file itself with git lfs pull"},
    {0, "/annex/objects/", "a git-annex pointer: fetch the file itself with git annex get"},
    {0, "<!doctype", kWebPage},
    {0, "<html", kWebPage},
    {0, "<head>", kWebPage},
    {0, "<?xml version", "an XML document: a server's error page, or a model of another format"},
});

constexpr auto kFormats = std::to_array<Signature>({
    {0, "PK\x03\x04", "a zip archive or a PyTorch checkpoint, not an ONNX model"},
    {4, "ORTM", "an .ort file, not the ONNX model that it was made from"},
    {4, "TFL3", "a LiteRT (.tflite) model, not an ONNX model"},
    {8, "{\"", "a safetensors file, which has weights but no graph"},
    {0, "GGUF", "a GGUF file, not an ONNX model"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model, not an ONNX model"},
    {0, "\x93NUMPY", "a NumPy array, not an ONNX model"},
    {0, "\x80\x02", kPickle},
    {0, "\x80\x03", kPickle},
    {0, "\x80\x04", kPickle},
    {0, "\x80\x05", kPickle},
    {0, "\x1f\x8b", kCompressed},
    {0, "BZh", kCompressed},
    {1, "7zXZ", kCompressed},
    {0, "7z\xbc\xaf", kCompressed},
    {0, "\x28\xb5\x2f\xfd", kCompressed},
    {257, "ustar", "a tar archive, not an ONNX model: unpack it first"},
    {0, "\0\0\0\0\0\0\0\0"sv,
     "not an ONNX model: it starts with zeros, as unfinished downloads do"},
});

std::optional<std::string_view> Describe(std::string_view head, std::span<const Signature> known) {
  const auto found = std::ranges::find_if(known, [&](const Signature& signature) {
    return head.substr(std::min(signature.offset, head.size())).starts_with(signature.bytes);
  });
  return found != known.end() ? std::optional(found->description) : std::nullopt;
}

}  // namespace

std::string HeadOf(const InputFile& file) {
  constexpr int64_t kLength = 512;
  std::string head(std::min(file.size(), kLength), '\0');
  file.Read(0, head);
  return head;
}

std::optional<std::string_view> DescribePlaceholder(std::string_view head) {
  const std::string text = absl::AsciiStrToLower(DecodeText(head).utf8);
  return Describe(absl::StripLeadingAsciiWhitespace(text), kPlaceholders);
}

std::optional<std::string_view> DescribeNearMiss(std::string_view head) {
  const std::optional<std::string_view> placeholder = DescribePlaceholder(head);
  return placeholder ? placeholder : Describe(head, kFormats);
}

}  // namespace onnxfold
