#include "onnxfold/target.h"

namespace onnxfold {

bool Target::Has(std::string_view op) const {
  return !lacks.contains(op) && (!operators || operators->contains(op));
}

const Target::Limits& Target::LimitsOf(std::string_view op) const {
  static const Limits kNone;
  const auto found = limits.find(op);
  return found != limits.end() ? found->second : kNone;
}

}  // namespace onnxfold
