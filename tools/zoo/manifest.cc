#include "tools/zoo/manifest.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "api/json.h"
#include "tools/text/display.h"
#include "tools/zoo/folder.h"
#include "tools/zoo/versioned.h"

namespace onnxfold::zoo {
namespace {

namespace fs = std::filesystem;

// A manifest that was written on Windows has backslashes.
fs::path PathFrom(std::string text) {
  std::ranges::replace(text, '\\', '/');
  return text;
}

template <typename T>
void ReadAtLeast(JsonObject& object, const std::string& key, double least, std::optional<T>& into) {
  if (object.Read(key, into) && into && *object.Find(key) < least) {
    object.FailOn(key, absl::StrCat("at least ", least));
  }
}

// One number for all outputs, or one for each glob.
void ReadTolerances(JsonObject& object, const std::string& key,
                    std::map<std::string, double>& into) {
  const Json* given = object.Find(key);
  if (given == nullptr) return;
  const Json by_glob = given->is_object() ? *given : Json{{"*", *given}};
  for (const auto& [glob, tolerance] : by_glob.items()) {
    if (!tolerance.is_number() || tolerance < 0) {
      object.FailOn(key, "a number that is not negative, or one for each output");
    }
    into[glob] = tolerance;
  }
}

Json ReadOptionsOf(JsonObject& object, const fs::path& folder) {
  const Json* given = object.Find("options");
  if (given == nullptr) return Json::object();
  Options options;
  const absl::Status status = ParseOptions(given->dump(), options);
  if (!status.ok()) Fail("%s: %s", object.place(), status.message());
  Json json = *given;
  if (options.target.ends_with(".json")) json["target"] = folder / PathFrom(options.target);
  if (!options.external_data_dir.empty()) {
    json["external_data_dir"] = folder / PathFrom(options.external_data_dir);
  }
  return json;
}

Settings ReadSettings(JsonObject& object, const fs::path& folder) {
  Settings settings;
  settings.options = ReadOptionsOf(object, folder);
  ReadTolerances(object, "rtol", settings.rtol);
  ReadTolerances(object, "atol", settings.atol);
  ReadAtLeast(object, "trials", 0, settings.trials);
  ReadAtLeast(object, "seed", 0, settings.seed);
  ReadAtLeast(object, "timeout", 0.001, settings.timeout);
  ReadAtLeast(object, "memory_mb", 1, settings.memory_mb);
  return settings;
}

std::string ReadSha256(JsonObject& object, const std::string& key) {
  std::string digest;
  if (object.Read(key, digest) &&
      (digest.size() != 64 || !std::ranges::all_of(digest, absl::ascii_isxdigit))) {
    object.FailOn(key, "64 hexadecimal digits");
  }
  return absl::AsciiStrToLower(digest);
}

std::string ReadName(JsonObject& object) {
  std::string name;
  if (!object.Read("name", name)) return name;
  const fs::path path = name;
  if (!path.has_filename() || path.is_absolute() || name.starts_with('.') ||
      path.lexically_normal().string() != name) {
    object.FailOn("name", "usable as a path within the output folder");
  }
  return Printable(name);
}

std::vector<fs::path> ReadData(JsonObject& object, const fs::path& folder) {
  std::vector<fs::path> data;
  for (const Json& path : *object.Find("data")) {
    if (!path.is_string()) object.FailOn("data", "a path, or a list of them");
    data.push_back(folder / PathFrom(path));
  }
  return data;
}

std::vector<Entry> ReadEntries(JsonObject object, const fs::path& folder,
                               const fs::path& excluded) {
  std::string path;
  std::string known_failure;
  object.Read("path", path);
  if (object.Read("known_failure", known_failure) && known_failure.empty()) {
    object.FailOn("known_failure", "the reason");
  }
  const std::string name = ReadName(object);
  const std::string sha256 = ReadSha256(object, "sha256");
  const Settings settings = ReadSettings(object, folder);
  const bool has_data = object.Find("data") != nullptr;
  object.RefuseOthers();
  if (path.empty()) Fail("%s lacks \"path\"", object.place());

  const fs::path shown = PathFrom(path);
  std::vector<Entry> entries;
  if (fs::is_directory(folder / shown)) entries = EntriesBelow(folder / shown, shown, excluded);
  if (entries.empty()) entries = {EntryAt(folder / shown, shown)};  // To fail, if it is no model.
  if (entries.size() > 1 && !(name + sha256).empty()) {
    Fail("%s: \"name\" and \"sha256\" are for one model, and %s holds %d", object.place(), path,
         entries.size());
  }
  for (Entry& entry : entries) {
    if (!name.empty()) entry.name = name;
    if (has_data) entry.data = ReadData(object, folder);
    entry.sha256 = sha256;
    entry.known_failure = known_failure;
    entry.settings = settings;
  }
  return entries;
}

Zoo ReadManifest(const Json& json, const fs::path& path, const fs::path& excluded) {
  JsonObject manifest(json, path.string());
  CheckVersion(manifest);
  const Json* defaults = manifest.Find("defaults");
  const Json* models = manifest.Find("models");
  manifest.RefuseOthers();
  if (models == nullptr) Fail("%s lacks \"models\"", path.string());
  if (!models->is_array()) manifest.FailOn("models", "a list");
  Zoo zoo;
  if (defaults != nullptr) {
    JsonObject object(*defaults, path.string() + ", defaults");
    zoo.defaults = ReadSettings(object, path.parent_path());
    object.RefuseOthers();
  }
  for (size_t i = 0; i < models->size(); ++i) {
    const Json& given = (*models)[i];
    const Json model = given.is_string() ? Json{{"path", given}} : given;
    const JsonObject object(model, absl::StrCat(path.string(), ", model ", i + 1));
    std::ranges::move(ReadEntries(object, path.parent_path(), excluded),
                      std::back_inserter(zoo.entries));
  }
  return zoo;
}

// The format is not ours, so it may have keys that we do not know, and a file twice.
Zoo ReadHubManifest(const Json& json, const fs::path& path) {
  Zoo zoo;
  std::set<std::string> seen;
  for (size_t i = 0; i < json.size(); ++i) {
    JsonObject model(json[i], absl::StrCat(path.string(), ", model ", i + 1));
    std::string file;
    if (!model.Read("model_path", file)) {
      Fail(
          "%s lacks \"model_path\", which a list in the ONNX Model Zoo's format has. onnxfold's "
          "own is {\"version\": 1, \"models\": [...]}",
          model.place());
    }
    if (!seen.insert(file).second) continue;
    Entry& entry =
        zoo.entries.emplace_back(EntryAt(path.parent_path() / PathFrom(file), PathFrom(file)));
    if (const Json* found = model.Find("metadata")) {
      JsonObject metadata(*found, model.place());
      metadata.Read("model_sha", entry.sha256);
      metadata.Read("model_bytes", entry.bytes);
      absl::AsciiStrToLower(&entry.sha256);
    }
  }
  return zoo;
}

Zoo ReadUnsorted(const fs::path& path, const fs::path& excluded) {
  if (fs::is_directory(path)) return {EntriesBelow(path, {}, excluded)};
  if (absl::EndsWithIgnoreCase(path.string(), ".onnx") && fs::exists(path)) {
    return {{EntryAt(path, path.filename())}};
  }
  const Json json = ReadJsonFile(path);
  return json.is_array() ? ReadHubManifest(json, path) : ReadManifest(json, path, excluded);
}

}  // namespace

Zoo ReadZoo(const fs::path& path, const fs::path& excluded) {
  Zoo zoo = ReadUnsorted(path, excluded);
  std::ranges::sort(zoo.entries, {}, &Entry::name);
  std::set<fs::path> outputs;
  for (const Entry& entry : zoo.entries) {
    if (outputs.insert(OutputPathOf(entry.name)).second) continue;
    Fail("%s: two models are called \"%s\": give one a \"name\"", path.string(), entry.name);
  }
  return zoo;
}

}  // namespace onnxfold::zoo
