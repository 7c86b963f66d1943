#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tools/verify/verification.h"

namespace onnxfold {

// nlohmann::json finds this by its name.
void to_json(nlohmann::json& json, const Verification& verification);

}  // namespace onnxfold
