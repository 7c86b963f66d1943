// A model of a zoo, and how to test it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace onnxfold::zoo {

using Json = nlohmann::json;

// What may be set for all models and for each.
struct Settings {
  Json options = Json::object();  // As ParseOptions takes them.
  std::map<std::string, double> rtol;
  std::map<std::string, double> atol;
  std::optional<int> trials;
  std::optional<uint64_t> seed;
  std::optional<double> timeout;
  std::optional<int64_t> memory_mb;

  // These, and from `fallback` what they leave open.
  Settings Over(const Settings& fallback) const;
};

struct Entry {
  std::string name;  // Printable, and a relative path that stays within a folder.
  std::filesystem::path file;
  std::vector<std::filesystem::path> data;
  int64_t bytes = 0;  // For sharding. The same whether or not Git LFS has fetched the file.
  std::string sha256;
  std::string known_failure;  // The reason.
  Settings settings;
};

struct Zoo {
  std::vector<Entry> entries;  // By name.
  Settings defaults;
};

// Where the result of a model goes, within the output folder.
std::filesystem::path OutputPathOf(const std::string& name);

}  // namespace onnxfold::zoo
