#include "tools/zoo/request.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "api/json.h"
#include "api/source.h"
#include "tools/cli/options.h"
#include "tools/verify/data_sets.h"

namespace onnxfold::zoo {
namespace {

// Stored inputs are often few and tame, so some are generated beside them.
constexpr int kTrialsBesideData = 4;

void DropWhatItLacks(const Graph& graph, Settings& settings) {
  std::set<std::string> inputs;
  std::set<std::string> dims;
  for (const Graph::Input& input : graph.inputs) {
    inputs.insert(input.value->name);
    if (!input.value->declaration || !input.value->declaration->dims) continue;
    for (const Declaration::Extent& extent : *input.value->declaration->dims) {
      if (const auto* name = std::get_if<std::string>(&extent)) dims.insert(*name);
    }
  }
  Options options;
  ReadOptions(settings.options, options);
  std::erase_if(options.dims, [&](const auto& pin) { return !dims.contains(pin.first); });
  std::erase_if(options.input_shapes, [&](const auto& pin) { return !inputs.contains(pin.first); });
  settings.options = ToObject(options);
  for (auto* tolerances : {&settings.rtol, &settings.atol}) {
    std::erase_if(*tolerances, [&](const auto& tolerance) {
      return std::ranges::none_of(graph.outputs, [&](const Graph::Output& output) {
        return verify::Names(tolerance.first, output.name);
      });
    });
  }
}

bool IsFixed(const Declaration& declaration) {
  return declaration.dims && std::ranges::all_of(*declaration.dims, [](const auto& extent) {
           return std::holds_alternative<int64_t>(extent);
         });
}

std::string ShellQuoted(const std::string& word) {
  const bool is_plain = std::ranges::all_of(
      word, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("-_./=:,+", c); });
  return is_plain ? word : absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

}  // namespace

Request RequestFor(const Entry& entry, const Settings& shared, VerifyOptions verify) {
  Options reading;
  ReadOptions(entry.settings.Over(shared).options, reading);
  Settings fitted = shared;
  DropWhatItLacks(LoadSource(entry.file, reading)->graph(), fitted);
  const Settings settings = entry.settings.Over(fitted);

  verify.data = entry.data;
  verify.rtol = settings.rtol;
  verify.atol = settings.atol;
  verify.seed = settings.seed.value_or(0);
  verify.trials = settings.trials;
  if (!verify.trials && !entry.data.empty()) verify.trials = kTrialsBesideData;
  if (verify.trials == 0 && entry.data.empty()) verify.trials.reset();
  Request request{.model = entry.file, .verify = std::move(verify)};
  ReadOptions(settings.options, request.options);
  return request;
}

bool PinToData(Request& request) {
  if (request.verify.data.empty()) return false;
  verify::Lab lab(request.verify);
  const verify::Subject original(lab, request.model, request.options, nullptr);
  for (const auto& read : verify::FindDataSets(request.verify.data, original)) {
    const NamedData inputs = read().inputs;
    if (!verify::Misfit(inputs, original.interface()).empty()) continue;
    bool has_pinned = false;
    for (const auto& [name, declaration, is_optional] : original.interface().inputs) {
      if (is_optional || !declaration.container_type.empty() || IsFixed(declaration)) continue;
      request.options.input_shapes[name] = inputs.at(name).tensor.dims();
      has_pinned = true;
    }
    return has_pinned;
  }
  return false;
}

std::string CommandFor(const Request& request) {
  const VerifyOptions& verify = request.verify;
  // A relative path could be taken for an option or a subcommand.
  const std::filesystem::path model = "." / request.model;
  std::vector<std::string> words = {"onnxfold", model, "result.onnx", "--verify"};
  std::ranges::move(cli::ToArguments(request.options), std::back_inserter(words));
  const auto add = [&](const auto&... parts) { words.push_back(absl::StrCat(parts...)); };
  for (const auto& path : verify.data) add("--data=", path.string());
  if (verify.trials) add("--trials=", *verify.trials);
  if (verify.seed != 0) add("--seed=", verify.seed);
  for (const auto& [glob, tolerance] : verify.rtol) add("--rtol=", glob, "=", tolerance);
  for (const auto& [glob, tolerance] : verify.atol) add("--atol=", glob, "=", tolerance);
  if (!verify.onnxruntime.empty()) add("--onnxruntime=", verify.onnxruntime.string());
  for (const auto& path : verify.custom_op_libraries) add("--custom-op-library=", path.string());
  std::ranges::transform(words, words.begin(), ShellQuoted);
  return absl::StrJoin(words, " ");
}

}  // namespace onnxfold::zoo
