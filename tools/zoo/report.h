// What a run over a zoo found. docs/zoo.md describes each field as JSON.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace onnxfold::zoo {

// Of a result. This is what a baseline holds.
struct Measures {
  int64_t nodes = 0;
  int64_t bytes = 0;
  int64_t dynamic_dims = 0;    // Distinct extents that are not constant.
  int64_t fallback_nodes = 0;  // Those that the target leaves to the CPU.
  std::map<std::string, int64_t> ops;
};

struct Failure {
  // For a model: file, optimize, check, verify, timeout, memory, crash, baseline or
  // known_failure. For a run: models, baseline or shards.
  std::string kind;
  std::string message;  // One line.
  std::vector<std::string> details = {};
};

struct Row {
  enum class Status : uint8_t { kFailed, kKnownFailure, kImproved, kPassed };

  std::string name;
  std::vector<Failure> failures;  // The first is the one that stopped it.
  std::string known_failure;      // The manifest's reason.
  std::string command;            // For a shell, to optimize and verify this model alone.
  double seconds = 0;
  int64_t peak_bytes = 0;
  std::optional<Measures> result;  // If there is one, and it is right.
  std::optional<Measures> baseline;
  std::vector<std::string> improvements;
  nlohmann::json report;  // The optimizer's, with the verification. Null if it got nowhere.

  Status status() const;
};

struct Shard {
  static constexpr int kMost = 10000;

  int index = 1;
  int count = 1;
};

struct ZooReport {
  std::string path;
  std::string onnxfold_version;
  nlohmann::json options;  // Those of the command line.
  std::vector<std::string> only;
  Shard shard;
  std::vector<std::string> selected;  // The models of all shards together, by name.
  std::vector<Row> models;            // By name.
  std::vector<Failure> problems;      // Those that are no single model's.
  std::vector<std::string> notes;
  // For each rule, an example from the first model in which it fired.
  std::map<std::string, nlohmann::json> examples;

  int Count(Row::Status status) const;
  bool passed() const { return problems.empty() && Count(Row::Status::kFailed) == 0; }
  // Such as "36 models passed (2 improved), 1 failed".
  std::string Summary() const;
  void AddExample(const nlohmann::json& example);
};

// nlohmann::json finds these by their names.
void to_json(nlohmann::json& json, const Row& row);
void from_json(const nlohmann::json& json, Row& row);
void to_json(nlohmann::json& json, const ZooReport& report);

ZooReport ReadReport(const std::filesystem::path& path);

}  // namespace onnxfold::zoo
