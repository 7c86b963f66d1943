#include "tools/verify/numpy.h"

#include <miniz/miniz.h>

#include <algorithm>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "onnxfold/dim/dim.h"
#include "onnxfold/ir/error.h"

namespace onnxfold::verify {
namespace {

// From the header, a Python literal such as {'descr': '<f4', 'fortran_order': False, 'shape':
// (2,)}.
struct Layout {
  bool is_big_endian = false;
  char kind = 0;
  int64_t width = 0;  // Of an element, in bytes.
  bool is_column_major = false;
  Ints dims;
};

std::string_view Take(std::string_view& bytes, size_t count) {
  if (bytes.size() < count) Fail("it is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

uint32_t LittleEndian(std::string_view bytes) {
  uint32_t number = 0;
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

// The text after `key`, up to one of the characters of `end`.
std::string_view Field(std::string_view header, std::string_view key, std::string_view end) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) Fail("its header has no %s", key);
  const std::string_view rest = absl::StripLeadingAsciiWhitespace(header.substr(colon + 1));
  return rest.substr(0, rest.find_first_of(end, 1));
}

Layout ParseHeader(std::string_view header) {
  const std::string_view type = Field(header, "descr", "'\",");
  if (type.size() >= 3 && type[2] == 'O') Fail("it holds pickled objects; save plain arrays");
  Layout layout{.is_column_major = Field(header, "fortran_order", ",}").starts_with("True")};
  int32_t width = 0;
  if (type.size() < 4 || !absl::SimpleAtoi(type.substr(3), &width) || width < 0) {
    Fail("ONNX has no type like %s'", type);
  }
  layout.is_big_endian = type[1] == '>';
  layout.kind = type[2];
  layout.width = int64_t{width} * (layout.kind == 'U' ? 4 : 1);
  for (const std::string_view dim :
       absl::StrSplit(Field(header, "shape", ")"), absl::ByAnyChar("(, L"), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(dim, &layout.dims.emplace_back())) Fail("its shape is malformed");
  }
  return layout;
}

DType TypeOf(const Layout& layout) {
  using enum DType;
  static const std::map<std::pair<char, int64_t>, DType> types = {
      {{'b', 1}, kBool},  {{'f', 2}, kFloat16}, {{'f', 4}, kFloat},  {{'f', 8}, kDouble},
      {{'i', 1}, kInt8},  {{'i', 2}, kInt16},   {{'i', 4}, kInt32},  {{'i', 8}, kInt64},
      {{'u', 1}, kUint8}, {{'u', 2}, kUint16},  {{'u', 4}, kUint32}, {{'u', 8}, kUint64}};
  if ((layout.kind == 'U' || layout.kind == 'S') && layout.width > 0) return kString;
  const auto found = types.find({layout.kind, layout.width});
  if (found == types.end()) Fail("ONNX has no type like '%c%d'", layout.kind, layout.width);
  return found->second;
}

std::string RowMajor(std::string_view data, const Layout& layout) {
  std::string result;
  for (int64_t i = 0, count = ElementCount(layout.dims); i < count; ++i) {
    int64_t offset = 0;
    int64_t rest = i;
    for (size_t axis = layout.dims.size(); axis-- > 0; rest /= layout.dims[axis]) {
      offset = offset * layout.dims[axis] + rest % layout.dims[axis];
    }
    result += data.substr(offset * layout.width, layout.width);
  }
  return result;
}

std::string Utf8(std::string_view utf32) {
  std::string text;
  while (!utf32.empty()) {
    const uint32_t code = LittleEndian(Take(utf32, 4));
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>((more == 0 ? 0 : 0xFF80 >> more) | (code >> (6 * more)));
    for (int i = more; i-- > 0;) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
  }
  return text;
}

Tensor StringsOf(std::string_view data, const Layout& layout) {
  std::vector<std::string> strings;
  while (!data.empty()) {
    const std::string_view element = Take(data, layout.width);
    std::string& text = strings.emplace_back(layout.kind == 'U' ? Utf8(element) : element);
    text.erase(text.find_last_not_of('\0') + 1);
  }
  return Tensor::FromStrings(layout.dims, std::move(strings));
}

}  // namespace

Tensor ParseNpy(std::string_view bytes) {
  if (!absl::ConsumePrefix(&bytes, "\x93NUMPY")) Fail("it is no NumPy array");
  const size_t length_size = Take(bytes, 2)[0] == 1 ? 2 : 4;
  const Layout layout = ParseHeader(Take(bytes, LittleEndian(Take(bytes, length_size))));
  const DType type = TypeOf(layout);
  try {
    bytes = Take(bytes, (Dim(ElementCount(layout.dims)) * layout.width).constant());
  } catch (const Undecidable&) {
    Fail("its shape is malformed");
  }
  std::string data = layout.is_column_major ? RowMajor(bytes, layout) : std::string(bytes);
  const int64_t unit = layout.kind == 'U' ? 4 : layout.kind == 'S' ? 1 : layout.width;
  for (auto at = data.begin(); layout.is_big_endian && at != data.end(); at += unit) {
    std::reverse(at, at + unit);
  }
  if (type == DType::kString) return StringsOf(data, layout);
  return Tensor::FromBytes(type, layout.dims, std::move(data));
}

std::map<std::string, Tensor> ParseNpz(std::string_view bytes) {
  mz_zip_archive zip{};
  const auto check = [&](bool is_ok) {
    if (is_ok) return;
    Fail("it is no readable .npz file: %s", mz_zip_get_error_string(mz_zip_get_last_error(&zip)));
  };
  check(mz_zip_reader_init_mem(&zip, bytes.data(), bytes.size(), 0) != 0);
  const absl::Cleanup close = [&] { mz_zip_reader_end(&zip); };
  std::map<std::string, Tensor> arrays;
  for (mz_uint i = 0; i < mz_zip_reader_get_num_files(&zip); ++i) {
    mz_zip_archive_file_stat entry;
    check(mz_zip_reader_file_stat(&zip, i, &entry) != 0);
    std::string_view name = entry.m_filename;
    if (!absl::ConsumeSuffix(&name, ".npy")) continue;
    constexpr uint64_t kMostDeflation = 1032;
    if (entry.m_uncomp_size / kMostDeflation > bytes.size()) Fail("\"%s\" has a false size", name);
    std::string array(entry.m_uncomp_size, '\0');
    check(mz_zip_reader_extract_to_mem(&zip, i, array.data(), array.size(), 0) != 0);
    try {
      arrays[std::string(name)] = ParseNpy(array);
    } catch (const Error& error) {
      Fail("\"%s\": %s", name, error.what());
    }
  }
  return arrays;
}

}  // namespace onnxfold::verify
