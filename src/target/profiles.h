#pragma once

#include <span>
#include <string>
#include <string_view>

#include "onnxfold/target.h"

namespace onnxfold {

// From the name of a built-in profile, the path of a JSON file, or JSON itself.
Target LoadTarget(const std::string& profile);

// The files of targets/, which the build compiles in.
struct BuiltInProfile {
  std::string_view name;
  std::string_view json;
};
std::span<const BuiltInProfile> BuiltInProfiles();

}  // namespace onnxfold
