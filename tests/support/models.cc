#include "tests/support/models.h"

#include <algorithm>
#include <map>

#include "absl/functional/overload.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "io/export.h"
#include "io/load.h"
#include "onnx/checker.h"
#include "onnx/defs/parser.h"
#include "onnxfold/ir/error.h"
#include "shape/infer.h"

namespace onnxfold {
namespace {

pb::ModelProto ParseBytes(const std::string& bytes) {
  pb::ModelProto proto;
  if (!proto.ParseFromString(bytes)) Fail("not a serialized model");
  return proto;
}

std::string TensorText(const Tensor& tensor) {
  std::string elements;
  if (tensor.type() == DType::kString) {
    elements = absl::StrJoin(tensor.strings(), ",");
  } else if (tensor.type() == DType::kInt64) {
    elements = absl::StrJoin(tensor.ToInts(), ",");
  } else if (IsNumeric(tensor.type())) {
    elements = absl::StrJoin(tensor.ToDoubles(), ",");  // Six digits.
  } else {
    elements = absl::BytesToHexString(*tensor.ReadBytes());
  }
  return absl::StrCat(NameOf(tensor.type()), "[", absl::StrJoin(tensor.dims(), ","), "]{", elements,
                      "}");
}

// Numbers values in the order in which the outputs need them.
class Printer {
 public:
  std::string Print(const Graph& graph) {
    for (const Graph::Input& input : graph.inputs) Define(input.value);
    const std::string results = List(graph.results());
    return absl::StrCat(lines_[&graph], "return ", results, "\n");
  }

 private:
  std::string Define(const Value* value) { return names_[value] = absl::StrCat("%", next_++); }

  std::string List(const Values& values) {
    std::vector<std::string> names;
    for (const Value* value : values) names.push_back(Name(value));
    return absl::StrJoin(names, ", ");
  }

  std::string Name(const Value* value) {
    if (value == nullptr) return "_";
    if (value->is_constant()) return TensorText(*value->tensor());
    if (!names_.contains(value)) {
      if (value->producer == nullptr) return Define(value);
      PrintNode(*value->producer);
    }
    return names_[value];
  }

  void PrintNode(const Node& node) {
    const std::string inputs = List(node.inputs);
    Attributes sorted = node.attributes;
    std::ranges::sort(sorted, {}, &Attribute::name);
    std::string attributes;
    for (const Attribute& attribute : sorted) {
      absl::StrAppend(&attributes, " ", attribute.name, "=", Text(attribute.value));
    }
    std::vector<std::string> outputs;
    for (const Value* output : node.outputs)
      outputs.push_back(output != nullptr ? Define(output) : "_");
    absl::StrAppend(&lines_[node.graph], absl::StrJoin(outputs, ", "), " = ", node.type, "(",
                    inputs, ")", attributes, "\n");
  }

  std::string Text(const Attribute::Payload& payload) {
    return std::visit(
        absl::Overload{
            [](int64_t i) { return absl::StrCat(i); },
            [](float f) { return absl::StrCat(f); },
            [](const std::string& s) { return s; },
            [](const Tensor& tensor) { return TensorText(tensor); },
            [&](const Graph* graph) { return absl::StrCat("{\n", Print(*graph), "}"); },
            [](const std::vector<const Graph*>&) { return std::string("graphs"); },
            [](const Attribute::Opaque& opaque) { return absl::BytesToHexString(opaque.fields); },
            [](const auto& list) { return absl::StrCat("[", absl::StrJoin(list, ","), "]"); },
        },
        payload);
  }

  std::map<const Value*, std::string> names_;
  std::map<const Graph*, std::string> lines_;
  int next_ = 0;
};

}  // namespace

std::string Serialized(std::string_view text, int opset) {
  std::string whole(absl::StripLeadingAsciiWhitespace(text));
  if (!whole.starts_with('<')) {
    whole = absl::StrCat("<ir_version: 10, opset_import: [\"\" : ", opset, "]>\n", whole);
  }
  pb::ModelProto proto;
  const auto status = pb::OnnxParser::Parse(proto, whole.c_str());
  if (!status.IsOK()) Fail("the test's model does not parse: %s", status.ErrorMessage());
  return proto.SerializeAsString();
}

std::string Serialized(const Model& model) {
  pb::ModelProto proto;
  Export(model, proto);
  return proto.SerializeAsString();
}

std::unique_ptr<Model> LoadSerialized(const std::string& bytes) {
  std::unique_ptr<Model> model = Load(ParseBytes(bytes));
  InferModel(*model);
  return model;
}

std::unique_ptr<Model> ParseModel(std::string_view text, int opset) {
  return LoadSerialized(Serialized(text, opset));
}

absl::StatusOr<Report> OptimizeSerialized(std::string& bytes, const Options& options) {
  pb::ModelProto proto = ParseBytes(bytes);
  absl::StatusOr<Report> report = Optimize(proto, options);
  bytes = proto.SerializeAsString();
  return report;
}

std::string CheckerComplaint(const std::string& bytes) {
  try {
    pb::checker::check_model(ParseBytes(bytes), /*full_check=*/true);
    return {};
  } catch (const std::exception& error) {
    return error.what();
  }
}

std::string Canonical(const Model& model) { return Printer().Print(model.graph()); }

std::string TypeText(const Value& value) {
  if (!value.has_rank()) return std::string(NameOf(value.type()));
  const auto print = [](std::string* out, Dim dim) {
    *out += ToString(dim, [](const Symbol& symbol) -> std::string {
      if (!symbol.name.empty()) return symbol.name;
      return symbol.is_data_dependent ? "n" : "?";
    });
  };
  return absl::StrCat(NameOf(value.type()), "[", absl::StrJoin(value.shape(), ", ", print), "]");
}

const Value& ValueNamed(const Model& model, std::string_view name) {
  for (int id = 0; id < model.value_count(); ++id) {
    if (model.value(id).name == name) return model.value(id);
  }
  Fail("the test's model has no value \"%s\"", name);
}

}  // namespace onnxfold
