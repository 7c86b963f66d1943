#pragma once

#include "io/json_file.h"

namespace onnxfold::zoo {

// Of manifests, baselines and reports. Every later release has to read the earlier versions.
inline constexpr int kFormatVersion = 1;

inline void CheckVersion(JsonObject& file) {
  int64_t version = 0;
  if (!file.Read("version", version)) {
    Fail("%s lacks \"version\": %d", file.place(), kFormatVersion);
  }
  if (version > kFormatVersion)
    Fail("%s is for a newer onnxfold (version %d)", file.place(), version);
  if (version < 1) file.FailOn("version", "at least 1");
}

}  // namespace onnxfold::zoo
