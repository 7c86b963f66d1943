// For code that puts options or reports into JSON of its own.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "onnxfold/json.h"  // IWYU pragma: export

namespace onnxfold {

// As ParseOptions, but it fails by throwing, and may then have set some.
void ReadOptions(const nlohmann::json& object, Options& options);

nlohmann::json ToObject(const Options& options);
nlohmann::json ToObject(const Report& report);

// The text of every report. Bytes that are not UTF-8, as a model's names may have, are replaced.
inline std::string Dump(const nlohmann::json& json) {
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace onnxfold
