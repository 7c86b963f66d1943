// Files that get mistaken for a model, or for its data.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "onnxfold/ir/file.h"

namespace onnxfold {

// The first bytes, which are enough for the functions below.
std::string HeadOf(const InputFile& file);

// What a failed download leaves in a file's place. No weights start like these.
std::optional<std::string_view> DescribePlaceholder(std::string_view head);

// That, or another format. Only for a file that is no model, which may start like any of them.
std::optional<std::string_view> DescribeNearMiss(std::string_view head);

}  // namespace onnxfold
