#include <map>
#include <string>

#include "passes/algebra/algebra.h"

namespace onnxfold {
namespace {

// How a LabelEncoder spells its attributes for one type of label.
template <typename T>
struct Labels;
template <>
struct Labels<int64_t> {
  static constexpr const char* kKeys = "keys_int64s";
  static constexpr const char* kValues = "values_int64s";
  static constexpr const char* kDefault = "default_int64";
  static int64_t DefaultOf(const Node& node) { return node.Int(kDefault, -1); }
};
template <>
struct Labels<std::string> {
  static constexpr const char* kKeys = "keys_strings";
  static constexpr const char* kValues = "values_strings";
  static constexpr const char* kDefault = "default_string";
  static std::string DefaultOf(const Node& node) {
    return std::string(node.String(kDefault, "_Unused"));
  }
};

// No schema has checked its operands if the model does not import its domain.
bool IsLabelEncoder(const Node* node) {
  return node != nullptr && node->type == "LabelEncoder" && node->domain == "ai.onnx.ml" &&
         node->input(0) != nullptr && node->output() != nullptr &&
         node->Find<Tensor>("default_tensor") == nullptr;
}

template <typename Middle, typename Last>
Outcome Compose(const Node& first, const Node& second, Patch& patch) {
  const auto* middle = first.Find<std::vector<Middle>>(Labels<Middle>::kValues);
  const auto* keys = second.Find<std::vector<Middle>>(Labels<Middle>::kKeys);
  const auto* values = second.Find<std::vector<Last>>(Labels<Last>::kValues);
  if (middle == nullptr || keys == nullptr || values == nullptr || keys->size() != values->size()) {
    return NoMatch();
  }
  std::map<Middle, Last> table;
  for (size_t i = 0; i < keys->size(); ++i) {
    if (!table.emplace((*keys)[i], (*values)[i]).second) return patch.Refuse("a key is repeated");
  }
  const auto encode = [&](const Middle& label) {
    const auto found = table.find(label);
    return found != table.end() ? found->second : Labels<Last>::DefaultOf(second);
  };
  std::vector<Last> composed;
  for (const Middle& label : *middle) composed.push_back(encode(label));
  Attributes attributes =
      Without(Without(first.attributes, Labels<Middle>::kValues), Labels<Middle>::kDefault);
  attributes = With(std::move(attributes), {Labels<Last>::kValues, std::move(composed)});
  attributes = With(std::move(attributes),
                    {Labels<Last>::kDefault, encode(Labels<Middle>::DefaultOf(first))});
  return patch.Replace(second, patch.Clone(second, first.inputs, std::move(attributes)));
}

Outcome MergeLabelEncoders(const Node& second, Patch& patch) {
  if (!IsLabelEncoder(&second) || !second.input(0)->has_one_use()) return NoMatch();
  const Node* first = second.input(0)->producer;
  if (!IsLabelEncoder(first) || (first->Find<Ints>(Labels<int64_t>::kKeys) == nullptr &&
                                 first->input(0)->type() != DType::kString)) {
    return NoMatch();
  }
  for (const auto compose : {Compose<int64_t, int64_t>, Compose<int64_t, std::string>,
                             Compose<std::string, int64_t>, Compose<std::string, std::string>}) {
    if (const Outcome outcome = compose(*first, second, patch); outcome != NoMatch())
      return outcome;
  }
  return NoMatch();
}

}  // namespace

Rules LabelEncoderRules() {
  return {{"merge-label-encoders",
           "Two LabelEncoders of strings or integers become one",
           {Op::kOther},
           MergeLabelEncoders}};
}

}  // namespace onnxfold
