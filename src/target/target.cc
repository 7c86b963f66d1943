#include "onnxfold/target.h"

#include <algorithm>

namespace onnxfold {

bool Target::Has(std::string_view op) const {
  return !lacks.contains(op) && (!operators || operators->contains(op));
}

bool Target::Pads() const {
  return std::ranges::any_of(limits, [](const auto& entry) { return entry.second.pads_output; });
}

const Target::Limits& Target::LimitsOf(std::string_view op) const {
  static const Limits kNone;
  const auto found = limits.find(op);
  return found != limits.end() ? found->second : kNone;
}

}  // namespace onnxfold
