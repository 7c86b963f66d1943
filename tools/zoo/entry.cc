#include "tools/zoo/entry.h"

#include "absl/strings/match.h"

namespace onnxfold::zoo {

Settings Settings::Over(const Settings& fallback) const {
  Settings merged = *this;
  merged.options = fallback.options;
  merged.options.merge_patch(options);
  merged.rtol.insert(fallback.rtol.begin(), fallback.rtol.end());
  merged.atol.insert(fallback.atol.begin(), fallback.atol.end());
  if (!trials) merged.trials = fallback.trials;
  if (!seed) merged.seed = fallback.seed;
  if (!timeout) merged.timeout = fallback.timeout;
  if (!memory_mb) merged.memory_mb = fallback.memory_mb;
  return merged;
}

std::filesystem::path OutputPathOf(const std::string& name) {
  return absl::EndsWithIgnoreCase(name, ".onnx") ? name : name + "/model.onnx";
}

}  // namespace onnxfold::zoo
