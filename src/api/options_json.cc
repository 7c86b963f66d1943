#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "api/guard.h"
#include "api/json.h"
#include "api/option_table.h"
#include "io/json_file.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

using Json = nlohmann::json;

// Stricter than the library's conversions, which take 1.5 for 1 and wrap what is too large.
class ValueReader {
 public:
  explicit ValueReader(std::string_view key) : key_(key) {}

  void Read(const Json& json, bool& into) const {
    Expect(json.is_boolean(), json, "true or false");
    into = json;
  }

  template <std::signed_integral Int>
  void Read(const Json& json, Int& into) const {
    Expect(json.is_number_integer() && json.get<uint64_t>() <= std::numeric_limits<Int>::max(),
           json, "a whole number that is neither negative nor huge");
    into = json;
  }

  void Read(const Json& json, std::optional<int64_t>& into) const { Read(json, into.emplace()); }

  void Read(const Json& json, std::string& into) const {
    Expect(json.is_string(), json, "a string");
    into = json;
  }

  void Read(const Json& json, std::filesystem::path& into) const {
    std::string text;
    Read(json, text);
    into = text;
  }

  template <typename T>
  void Read(const Json& json, std::vector<T>& into) const {
    // One name may stand for a list of it. A number may not: 3 and [3] are different shapes.
    Expect(json.is_array() || (json.is_string() && std::is_same_v<T, std::string>), json, "a list");
    into.clear();
    for (const Json& element : json) Read(element, into.emplace_back());
  }

  template <typename T>
  void Read(const Json& json, std::map<std::string, T>& into) const {
    Expect(json.is_object(), json, "a mapping from names");
    into.clear();
    for (const auto& [name, value] : json.items()) Read(value, into[name]);
  }

 private:
  void Expect(bool holds, const Json& json, std::string_view expected) const {
    if (holds) return;
    Fail("option \"%s\": expected %s, not %s", key_, expected,
         json.is_structured() ? absl::StrCat("an ", json.type_name()) : json.dump());
  }

  std::string_view key_;
};

const OptionRow& RowOf(std::string_view key) {
  const auto row = std::ranges::find(OptionTable(), key, &OptionRow::key);
  if (row != OptionTable().end()) return *row;
  std::vector<std::string> keys;
  for (const OptionRow& known : OptionTable()) keys.emplace_back(known.key);
  Fail("there is no option \"%s\"%s", key, Suggestion(key, keys));
}

Json ToValue(const auto& value) { return value; }
Json ToValue(const std::optional<int64_t>& number) { return *number; }

}  // namespace

void ReadOptions(const Json& object, Options& options) {
  if (!object.is_object()) Fail("the options must be a JSON object, such as {\"static\": true}");
  for (const auto& [key, value] : object.items()) {
    const OptionRow& row = RowOf(key);
    if (value.is_null()) continue;
    std::visit([&](auto member) { ValueReader(row.key).Read(value, options.*member); }, row.member);
  }
}

absl::Status ParseOptions(std::string_view json, Options& options) {
  absl::StatusOr<Options> parsed = Guarded({}, [&] {
    Options result = options;
    ReadOptions(ParseJson(json, "the options"), result);
    return result;
  });
  if (!parsed.ok()) return parsed.status();
  options = *std::move(parsed);
  return absl::OkStatus();
}

Json ToObject(const Options& options) {
  const Options defaults;
  Json object = Json::object();
  for (const OptionRow& row : OptionTable()) {
    std::visit(
        [&](auto member) {
          if (options.*member != defaults.*member) object[row.key] = ToValue(options.*member);
        },
        row.member);
  }
  return object;
}

std::string ToJson(const Options& options) { return Dump(ToObject(options)); }

}  // namespace onnxfold
