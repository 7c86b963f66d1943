#include "io/json_file.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "onnxfold/ir/file.h"

namespace onnxfold {
namespace {

constexpr std::streamsize kLargestFile = 64 << 20;
constexpr int kDeepestNesting = 64;

// As plain UTF-8 JSON. RapidJSON reads what editors save, and nlohmann's values are the nicer.
std::string Normalized(std::string_view bytes, const std::string& source) {
  namespace rj = rapidjson;
  rj::MemoryStream memory(bytes.data(), bytes.size());
  rj::AutoUTFInputStream<unsigned, rj::MemoryStream> text(memory);
  rj::StringBuffer plain;
  rj::Writer<rj::StringBuffer> writer(plain);
  constexpr unsigned kFlags = rj::kParseCommentsFlag | rj::kParseTrailingCommasFlag |
                              rj::kParseValidateEncodingFlag | rj::kParseIterativeFlag |
                              rj::kParseFullPrecisionFlag;
  const rj::ParseResult result =
      rj::GenericReader<rj::AutoUTF<unsigned>, rj::UTF8<>>().Parse<kFlags>(text, writer);
  if (result.IsError()) {
    const bool is_encoding = result.Code() == rj::kParseErrorStringInvalidEncoding;
    Fail("%s, line %d: %s", source, 1 + std::ranges::count(bytes.substr(0, result.Offset()), '\n'),
         is_encoding ? "the text is neither UTF-8 nor UTF-16: save it as UTF-8"
                     : absl::StrCat("not JSON: ", rj::GetParseError_En(result.Code())));
  }
  return {plain.GetString(), plain.GetSize()};
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replacing = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replacing, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

nlohmann::json ParseJson(std::string_view bytes, const std::string& source) {
  using Event = nlohmann::json::parse_event_t;
  std::vector<std::set<std::string>> keys;
  return nlohmann::json::parse(
      Normalized(bytes, source), [&](int depth, Event event, const nlohmann::json& parsed) {
        if (depth > kDeepestNesting) Fail("%s is nested over %d deep", source, kDeepestNesting);
        if (event == Event::object_start) keys.emplace_back();
        if (event == Event::object_end) keys.pop_back();
        if (event == Event::key && !keys.back().insert(parsed.get<std::string>()).second) {
          Fail("%s: %s is given twice", source, parsed.dump());
        }
        return true;
      });
}

nlohmann::json ReadJsonFile(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::string block(1 << 16, '\0'); file; bytes.append(block, 0, file.gcount())) {
    if (std::ssize(bytes) > kLargestFile) Fail("%s is over 64 MB", path.string());
    file.read(block.data(), std::ssize(block));
  }
  if (!file.eof()) Fail("cannot read %s: %s", path.string(), LastSystemError());
  return ParseJson(bytes, path.string());
}

JsonObject::JsonObject(const nlohmann::json& json, std::string place)
    : json_(&json), place_(std::move(place)) {
  if (!json.is_object()) Fail("%s must be an object", place_);
}

const nlohmann::json* JsonObject::Find(const std::string& key) {
  known_keys_.push_back(key);
  const auto found = json_->find(key);
  return found != json_->end() ? &*found : nullptr;
}

void JsonObject::RefuseOthers() const {
  for (const auto& [key, value] : json_->items()) {
    if (std::ranges::count(known_keys_, key) > 0) continue;
    Fail("%s: unknown key \"%s\"%s", place_, key, Suggestion(key, known_keys_));
  }
}

void JsonObject::FailOn(const std::string& key, const std::string& expected) const {
  constexpr size_t kLongestQuote = 60;
  Fail("%s: \"%s\" must be %s, not %s", place_, key, expected,
       json_->at(key).dump(-1, ' ', true).substr(0, kLongestQuote));
}

std::string Suggestion(std::string_view name, std::span<const std::string> known) {
  const std::string lower = absl::AsciiStrToLower(name);
  const auto distance = [&](const std::string& other) {
    return EditDistance(lower, absl::AsciiStrToLower(other));
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end() || distance(*nearest) > 1 + name.size() / 4) return {};
  return absl::StrCat(" (did you mean \"", *nearest, "\"?)");
}

}  // namespace onnxfold
