#include "target/profiles.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "io/json_file.h"
#include "onnxfold/ir/dtype.h"
#include "onnxfold/ir/op.h"

namespace onnxfold {
namespace {

using Json = nlohmann::json;
using Names = std::set<std::string, std::less<>>;

constexpr int kVersion = 1;

std::vector<std::string> OperatorNames() {
  std::vector<std::string> names;
  for (int op = 0; static_cast<Op>(op) != Op::kOther; ++op) {
    names.emplace_back(NameOf(static_cast<Op>(op)));
  }
  return names;
}

std::vector<std::string> TypeNames() {
  std::vector<std::string> names;
  for (int number = 1; DTypeFromNumber(number) != DType::kUndefined; ++number) {
    names.emplace_back(NameOf(DTypeFromNumber(number)));
  }
  return names;
}

// A misspelt name would silently switch a limit off.
void RequireOperator(const JsonObject& object, const std::string& name) {
  if (OpNamed(name) != Op::kOther) return;
  Fail("%s: ONNX has no operator \"%s\"%s", object.place(), name,
       Suggestion(name, OperatorNames()));
}

void ReadTypes(JsonObject& object, Names& types) {
  if (!object.Read("types", types)) return;
  const std::vector<std::string> known = TypeNames();
  for (const std::string& type : types) {
    if (std::ranges::count(known, type) > 0) continue;
    Fail("%s: ONNX has no type \"%s\"%s", object.place(), type, Suggestion(type, known));
  }
}

template <typename Number>
void ReadPositive(JsonObject& object, const std::string& key, std::optional<Number>& into) {
  if (object.Read(key, into) && into && *into < 1) object.FailOn(key, "at least 1");
}

// `names` are in the order of the enumerators.
template <typename Enum>
std::optional<Enum> ReadChoice(JsonObject& object, const std::string& key,
                               std::initializer_list<std::string_view> names) {
  std::string name;
  if (!object.Read(key, name)) return std::nullopt;
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) object.FailOn(key, "one of " + absl::StrJoin(names, ", "));
  return static_cast<Enum>(found - names.begin());
}

void ReadLimits(JsonObject object, Target::Limits& limits) {
  ReadTypes(object, limits.types);
  ReadPositive(object, "max_rank", limits.max_rank);
  ReadPositive(object, "max_count", limits.max_count);
  object.Read("constant_inputs", limits.constant_inputs);
  if (!limits.constant_inputs.empty() && *limits.constant_inputs.begin() < 0) {
    object.FailOn("constant_inputs", "positions that count from 0");
  }
  std::map<std::string, std::vector<Json>> attributes;
  object.Read("attributes", attributes);
  for (const auto& [name, values] : attributes) {
    std::set<std::string>& allowed = limits.attributes[name] = {};
    for (const Json& value : values) {
      if (!value.is_string() && !value.is_number())
        object.FailOn("attributes", "lists of numbers or strings");
      allowed.insert(value.is_string()         ? value.get<std::string>()
                     : value.is_number_float() ? absl::StrCat(value.get<float>())
                                               : value.dump());
    }
  }
  object.Read("scalar_indices", limits.scalar_indices);
  object.Read("negative_indices", limits.negative_indices);
  object.Read("negative_steps", limits.negative_steps);
  object.Read("scan_outputs", limits.scan_outputs);
  object.Read("forwards_inputs", limits.forwards_inputs);
  object.Read("broadcasts", limits.broadcasts);
  object.Read("stable_ties", limits.stable_ties);
  object.Read("pads_output", limits.pads_output);
  object.Read("orders_by_class", limits.orders_by_class);
  object.Read("optional_threshold", limits.optional_threshold);
  object.Read("implicit_batch", limits.implicit_batch);
  object.RefuseOthers();
}

// On top of what the profile extends: `operators` adds, and `lacks` takes away.
void ReadOperators(JsonObject& object, Target& target, bool extends) {
  Names operators;
  if (object.Read("operators", operators) && !extends) target.operators.emplace();
  for (const std::string& name : operators) {
    RequireOperator(object, name);
    target.lacks.erase(name);
    if (target.operators) target.operators->insert(name);
  }
  for (const auto& [key, into] : {std::pair("lacks", &target.lacks), {"avoids", &target.avoids}}) {
    Names more;
    object.Read(key, more);
    for (const std::string& name : more) RequireOperator(object, name);
    into->merge(more);
  }
  Names extensions;
  object.Read("extensions", extensions);
  target.extensions.merge(extensions);

  std::map<std::string, Json> limits;
  object.Read("limits", limits);
  for (const auto& [name, entry] : limits) {
    RequireOperator(object, name);
    ReadLimits(JsonObject(entry, absl::StrCat(object.place(), ", limits of ", name)),
               target.limits[name]);
  }
}

std::vector<std::string> BuiltInNames() {
  std::vector<std::string> names;
  for (const BuiltInProfile& profile : BuiltInProfiles()) names.emplace_back(profile.name);
  return names;
}

std::optional<Target> BuiltIn(std::string_view name);

Target ReadTarget(const Json& json, const std::string& place, std::string name) {
  JsonObject object(json, place);
  int version = kVersion;
  object.Read("version", version);
  if (version != kVersion) Fail("%s has version %d, and this onnxfold reads 1", place, version);

  Target target;
  std::string base;
  if (object.Read("extends", base)) {
    std::optional<Target> extended = BuiltIn(base);
    if (!extended) object.FailOn("extends", "one of " + absl::StrJoin(BuiltInNames(), ", "));
    target = *std::move(extended);
  }
  target.name = std::move(name);
  target.was_run = false;
  object.Read("name", target.name);
  object.Read("describes", target.describes);
  object.Read("was_run", target.was_run);
  object.Read("check_only", target.check_only);
  object.Read("falls_back", target.falls_back);
  ReadOperators(object, target, !base.empty());
  ReadPositive(object, "max_opset", target.max_opset);
  ReadPositive(object, "max_rank", target.max_rank);
  ReadTypes(object, target.types);
  object.Read("zero_size_tensors", target.zero_size_tensors);
  object.Read("low_precision", target.low_precision);
  target.shapes = ReadChoice<Target::Shapes>(object, "shapes", {"any", "symbolic", "static"})
                      .value_or(target.shapes);
  target.int64 = ReadChoice<Target::Int64>(object, "int64", {"native", "narrowed", "none"})
                     .value_or(target.int64);
  if (const auto form = ReadChoice<Target::Nms>(object, "nms", {"loop", "unrolled", "native"})) {
    target.nms = form;
  }
  if (const auto form =
          ReadChoice<Target::Compaction>(object, "compaction", {"scatter", "topk", "search"})) {
    target.compaction = form;
  }
  if (const auto i = ReadChoice<size_t>(object, "count_type", {"int64", "int32", "float"})) {
    target.count_type = std::array{DType::kInt64, DType::kInt32, DType::kFloat}.at(*i);
  }
  object.RefuseOthers();
  return target;
}

std::optional<Target> BuiltIn(std::string_view name) {
  for (const BuiltInProfile& profile : BuiltInProfiles()) {
    if (!absl::EqualsIgnoreCase(profile.name, name)) continue;
    const std::string spelled(profile.name);
    return ReadTarget(ParseJson(profile.json, spelled), spelled, spelled);
  }
  return std::nullopt;
}

}  // namespace

Target LoadTarget(const std::string& profile) {
  if (std::optional<Target> target = BuiltIn(profile)) return *std::move(target);
  if (absl::StripLeadingAsciiWhitespace(profile).starts_with('{')) {
    return ReadTarget(ParseJson(profile, "the target profile"), "the target profile", "the target");
  }
  const std::filesystem::path path(profile);
  if (std::error_code ignored; !path.has_extension() && !std::filesystem::exists(path, ignored)) {
    Fail("there is no target \"%s\"%s: give a JSON file, or one of %s", profile,
         Suggestion(profile, BuiltInNames()), absl::StrJoin(BuiltInNames(), ", "));
  }
  return ReadTarget(ReadJsonFile(path), profile, path.stem().string());
}

}  // namespace onnxfold
