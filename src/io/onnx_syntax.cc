#include "io/onnx_syntax.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <locale>
#include <sstream>

#include "io/model_limits.h"
#include "io/tensor_proto.h"
#include "io/validate.h"
#include "onnx/defs/parser.h"
#include "onnx/defs/printer.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

// The parser recurses without a limit of its own.
void RefuseDeepBrackets(std::string_view text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '#') {
      i = std::min(text.find('\n', i), text.size());
    } else if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\' ? 1 : 0;
    } else if (text[i] == ')' || text[i] == '}') {
      --depth;
    } else if ((text[i] == '(' || text[i] == '{') && ++depth > kDeepestSubgraph + 4) {
      FailOnNesting();
    }
  }
}

// The printer would round to six digits, and write -0.0 as an integer.
class ExactNumbers : public std::num_put<char> {
 public:
  explicit ExactNumbers(bool has_doubles) : has_doubles_(has_doubles) {}

 protected:
  using num_put::do_put;
  iter_type do_put(iter_type out, std::ios_base&, char, double value) const override {
    std::array<char, 32> digits{};
    char* const first = digits.data();
    char* const last = first + digits.size();
    const auto written = has_doubles_ ? std::to_chars(first, last, value)
                                      : std::to_chars(first, last, static_cast<float>(value));
    std::string number(first, written.ptr);
    if (number.find_first_not_of("-0123456789") == std::string::npos) number += ".0";
    return std::ranges::copy(number, out).out;
  }

 private:
  bool has_doubles_;
};

void Assign(auto& field, const auto& values) { field.Assign(values.begin(), values.end()); }

void MoveToTypedField(pb::TensorProto& proto) {
  if (proto.data_location() == pb::TensorProto::EXTERNAL) return;
  pb::TensorProto copy = proto;
  const Tensor tensor = TensorReader().Take(copy);
  const DType type = tensor.type();
  if (type == DType::kFloat) {
    Assign(*proto.mutable_float_data(), tensor.ToFloats());
  } else if (type == DType::kDouble) {
    Assign(*proto.mutable_double_data(), tensor.ToDoubles());
  } else if (type == DType::kInt64) {
    Assign(*proto.mutable_int64_data(), tensor.ToInts());
  } else if (type == DType::kUint64) {  // Read as signed, since ToInts refuses the upper half.
    Assign(*proto.mutable_uint64_data(),
           Tensor::FromBytes(DType::kInt64, tensor.dims(), *tensor.ReadBytes()).ToInts());
  } else if (type == DType::kUint32) {
    Assign(*proto.mutable_uint64_data(), tensor.ToInts());
  } else if (IsNumeric(type) && !IsFloat(type)) {
    Assign(*proto.mutable_int32_data(), tensor.ToInts());
  } else if (type != DType::kString) {
    Fail("libonnx cannot print the %s tensor \"%s\"", NameOf(type), proto.name());
  }
  proto.clear_raw_data();
}

}  // namespace

void ParseOnnxSyntax(const std::string& text, pb::ModelProto& model) {
  RefuseDeepBrackets(text);
  pb::OnnxParser parser(text.c_str());
  std::string complaint;
  try {
    const pb::Common::Status status = parser.Parse(model);
    if (status.IsOK()) return;
    // Its first lines give the position, and a line of the text that may be very long.
    complaint = status.ErrorMessage().substr(status.ErrorMessage().rfind('\n') + 1);
  } catch (const std::logic_error&) {  // From std::stof and its kin.
    complaint = "libonnx cannot read that number.";
  }
  Fail("not valid ONNX text %s: %s", parser.GetCurrentPos(), complaint);
}

std::string PrintOnnxSyntax(pb::ModelProto& model) {
  bool has_doubles = false;
  ForEachTensor(model, [&](pb::TensorProto& tensor) {
    has_doubles |= tensor.data_type() == pb::TensorProto::DOUBLE;
    MoveToTypedField(tensor);
  });
  std::ostringstream text;
  text.imbue(std::locale(std::locale::classic(), new ExactNumbers(has_doubles)));
  text << model << '\n';
  return std::move(text).str();
}

}  // namespace onnxfold
