// The JSON files that people write: target profiles, manifests and baselines.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxfold/ir/error.h"

namespace onnxfold {

// Takes UTF-8 and UTF-16, with or without a byte-order mark, and comments and trailing commas. A
// key that is given twice is an error. `source` names the text in messages.
nlohmann::json ParseJson(std::string_view bytes, const std::string& source);
nlohmann::json ReadJsonFile(const std::filesystem::path& path);

// Reads the members of an object, and fails with their place on one of the wrong type.
class JsonObject {
 public:
  JsonObject(const nlohmann::json& json, std::string place);

  const std::string& place() const { return place_; }
  // Null if the member is absent.
  const nlohmann::json* Find(const std::string& key);

  // Each leaves `into` as it is if the member is absent, and returns whether it is present.
  template <typename T>
  bool Read(const std::string& key, T& into) {
    const nlohmann::json* member = Find(key);
    if (member == nullptr) return false;
    // nlohmann would truncate 4.5, wrap 2^32, and take true for 1.
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      if (!member->is_number_integer() || nlohmann::json(member->get<T>()) != *member) {
        FailOn(key, "a whole number of modest size");
      }
    }
    try {
      into = member->get<T>();
    } catch (const nlohmann::json::exception&) {
      FailOn(key, std::string("of type ") + nlohmann::json(T{}).type_name());
    }
    return true;
  }
  // A null makes it absent.
  template <typename T>
  bool Read(const std::string& key, std::optional<T>& into) {
    const nlohmann::json* member = Find(key);
    if (member == nullptr) return false;
    into.reset();
    return member->is_null() || Read(key, into.emplace());
  }

  // Fails on a member that nothing has asked for, since it is most likely misspelt.
  void RefuseOthers() const;
  [[noreturn]] void FailOn(const std::string& key, const std::string& expected) const;

 private:
  const nlohmann::json* json_;
  std::string place_;
  std::vector<std::string> known_keys_;
};

// ` (did you mean "x"?)` if one of `known` is close to `name`, and otherwise nothing.
std::string Suggestion(std::string_view name, std::span<const std::string> known);

}  // namespace onnxfold
