#include "api/captions.h"

#include <algorithm>

#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "onnxfold/rewrite/builder.h"

namespace onnxfold {
namespace {

constexpr int kMostElements = 6;

std::string Bracketed(const auto& elements, auto print) {
  if (std::ssize(elements) > kMostElements) return absl::StrCat("[", elements.size(), " values]");
  const auto append = [&](std::string* out, const auto& element) {
    absl::StrAppend(out, print(element));
  };
  return absl::StrCat("[", absl::StrJoin(elements, ",", append), "]");
}

std::string Number(double number) {
  if (number == static_cast<double>(kSliceToEnd)) return "end";
  return number == static_cast<double>(kSliceToFront) ? "front" : absl::StrCat(number);
}

std::string Truth(double number) { return number != 0 ? "true" : "false"; }

std::string CaptionOf(const Tensor& tensor) {
  if (!IsNumeric(tensor.type()) || tensor.size() > kMostElements || tensor.rank() > 1) {
    return absl::StrCat(NameOf(tensor.type()), "[", absl::StrJoin(tensor.dims(), ","), "]");
  }
  const std::vector<double> elements = tensor.ToDoubles();
  const auto print = tensor.type() == DType::kBool ? Truth : Number;
  return tensor.rank() == 0 ? print(elements[0]) : Bracketed(elements, print);
}

std::string CaptionOf(const Graph& graph) {
  const auto nodes = std::ranges::count_if(graph.nodes, &Node::is_live);
  return absl::StrCat("(", graph.inputs.size(), " in, ", nodes, " nodes, ", graph.outputs.size(),
                      " out)");
}

std::string CaptionOf(const Attribute::Payload& payload) {
  return std::visit(
      absl::Overload{[](int64_t number) { return absl::StrCat(number); },
                     [](float number) { return absl::StrCat(number); },
                     [](const std::string& text) { return text; },
                     [](const Ints& list) { return Bracketed(list, Number); },
                     [](const std::vector<float>& list) { return Bracketed(list, Number); },
                     [](const Tensor& tensor) { return CaptionOf(tensor); },
                     [](const Graph* graph) { return CaptionOf(*graph); },
                     [](const auto&) { return std::string("..."); }},
      payload);
}

}  // namespace

std::string CaptionOf(const Value& value) {
  if (value.is_constant()) return CaptionOf(*value.tensor());
  if (value.type() == DType::kUndefined) return {};
  if (!value.has_rank()) return std::string(NameOf(value.type()));
  const auto append = [](std::string* out, Dim dim) {
    *out += ToString(dim, [](const Symbol& s) { return s.name.empty() ? "?" : s.name; });
  };
  return absl::StrCat(NameOf(value.type()), "[", absl::StrJoin(value.shape(), ",", append), "]");
}

std::string CaptionOf(const Node& node) {
  std::vector<std::string> parts;
  for (const Value* input : node.inputs) {
    if (input != nullptr && input->is_constant()) parts.push_back(CaptionOf(*input));
  }
  for (const Attribute& attribute : node.attributes) {
    const std::string caption = CaptionOf(attribute.value);
    const auto* type = std::get_if<int64_t>(&attribute.value);
    const bool is_type = node.op == Op::kCast && attribute.name == "to" && type != nullptr;
    parts.push_back(
        absl::StrCat(attribute.name, "=", is_type ? NameOf(DTypeFromNumber(*type)) : caption));
  }
  if (node.output_count() > 1) {
    parts.insert(parts.begin(), absl::StrCat(node.output_count(), " outputs"));
  }
  return absl::StrJoin(parts, " ");
}

}  // namespace onnxfold
