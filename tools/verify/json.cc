#include "tools/verify/json.h"

#include <nlohmann/json.hpp>

#include "api/json.h"
#include "api/pin.h"
#include "onnxfold/ir/error.h"
#include "passes/static/make_static.h"
#include "tools/verify/metadata.h"

namespace onnxfold {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Verification::Output, name, values, max_error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Verification::Coverage, node, rows, gap,
                                                  is_exercised)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Verification::Culprit, step, rule, node)

void to_json(nlohmann::json& json, const Verification& verification) {
  nlohmann::json trials = nlohmann::json::array();
  for (const Verification::Trial& trial : verification.trials) {
    trials.push_back({{"name", trial.name},
                      {"shapes", trial.shapes},
                      {"outcome", NameOf(trial.outcome)},
                      {"detail", trial.detail}});
  }
  json = {{"verdict", NameOf(verification.verdict)},
          {"summary", verification.summary},
          {"trials", trials},
          {"outputs", verification.outputs},
          {"coverage", verification.coverage},
          {"culprit", verification.culprit},
          {"saved_input", verification.saved_input},
          {"notes", verification.notes},
          {"seed", verification.seed},
          {"onnxfold_version", verification.onnxfold_version},
          {"onnxruntime_version", verification.onnxruntime_version}};
}

namespace verify {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Metadata::PaddedAxis, axis, count)

namespace {

void RestoreName(const std::string& name, Metadata& metadata) {
  const std::string spelt = nlohmann::json::parse(Dump(name));
  if (spelt == name) return;
  const auto rename = [&](auto& by_name) {
    if (auto entry = by_name.extract(spelt)) by_name[name] = std::move(entry.mapped());
  };
  rename(metadata.valid_rows);
  rename(metadata.pinned_axes);
  for (auto& [output, axes] : metadata.valid_rows) {
    for (Metadata::PaddedAxis& padded : axes) {
      if (padded.count == spelt) padded.count = name;
    }
  }
}

}  // namespace

Metadata Metadata::From(const std::map<std::string, std::string>& entries, const Graph& graph) {
  const auto read = [&](const char* key, auto& into) {
    try {
      if (entries.contains(key)) nlohmann::json::parse(entries.at(key)).get_to(into);
    } catch (const nlohmann::json::exception& error) {
      Fail("the metadata \"%s\" is malformed: %s", key, error.what());
    }
  };
  Metadata metadata;
  read(kValidRowsKey, metadata.valid_rows);
  read(kPinnedAxesKey, metadata.pinned_axes);
  for (const Graph::Input& input : graph.inputs) RestoreName(input.value->name, metadata);
  for (const Graph::Output& output : graph.outputs) RestoreName(output.name, metadata);
  return metadata;
}

}  // namespace verify
}  // namespace onnxfold
