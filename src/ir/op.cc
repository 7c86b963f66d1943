#include "onnxfold/ir/op.h"

#include <algorithm>
#include <array>

namespace onnxfold {
namespace {

#define ONNXFOLD_NAME(name) #name,
constexpr auto kNames = std::to_array<std::string_view>({ONNXFOLD_STANDARD_OPS(ONNXFOLD_NAME)});
#undef ONNXFOLD_NAME

static_assert(std::ranges::is_sorted(kNames));

}  // namespace

std::string_view NameOf(Op op) { return op < Op::kOther ? kNames.at(static_cast<size_t>(op)) : ""; }

Op OpNamed(std::string_view name) {
  const auto* const found = std::ranges::lower_bound(kNames, name);
  if (found == kNames.end() || *found != name) return Op::kOther;
  return static_cast<Op>(found - kNames.begin());
}

}  // namespace onnxfold
