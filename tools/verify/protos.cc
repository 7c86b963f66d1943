#include "tools/verify/protos.h"

#include <algorithm>

#include "io/model_file.h"
#include "io/tensor_proto.h"
#include "onnx/onnx-data.pb.h"
#include "onnxfold/ir/error.h"

namespace onnxfold::verify {
namespace {

using Kind = Datum::Kind;

template <typename Proto>
Proto Parse(const std::string& bytes) {
  Proto proto;
  if (!proto.ParseFromString(bytes)) Fail("it is no serialized %s", proto.GetTypeName());
  return proto;
}

Datum ToDatum(const pb::MapProto& map);

Datum ToDatum(pb::TensorProto tensor) { return {TensorReader().Take(tensor)}; }

Datum ToDatum(const pb::SequenceProto& sequence) {
  Datum datum{.kind = Kind::kSequence};
  for (const auto& item : sequence.tensor_values()) datum.items.push_back(ToDatum(item));
  for (const auto& item : sequence.map_values()) datum.items.push_back(ToDatum(item));
  return datum;
}

// The runtime has a map's values as one tensor.
Datum ToDatum(const pb::MapProto& map) {
  const Tensor keys =
      map.key_type() == pb::TensorProto::STRING
          ? Tensor::FromStrings({map.string_keys_size()},
                                {map.string_keys().begin(), map.string_keys().end()})
          : Tensor::FromInts(DType::kInt64, {map.keys_size()},
                             {map.keys().data(), map.keys().size() + size_t{0}});
  std::vector<std::string> strings;
  std::string bytes;
  DType type = DType::kFloat;
  for (const Datum& item : ToDatum(map.values()).items) {
    if (item.tensor.size() != 1) Fail("a map's values must be single elements");
    type = item.tensor.type();
    type == DType::kString ? strings.push_back(item.tensor.strings()[0])
                           : void(bytes += *item.tensor.ReadBytes());
  }
  const Tensor values = type == DType::kString ? Tensor::FromStrings(keys.dims(), strings)
                                               : Tensor::FromBytes(type, keys.dims(), bytes);
  return {.kind = Kind::kMap, .items = {{keys}, {values}}};
}

Datum ToDatum(const pb::OptionalProto& optional) {
  if (optional.has_tensor_value()) return ToDatum(optional.tensor_value());
  if (optional.has_sequence_value()) return ToDatum(optional.sequence_value());
  return {.kind = Kind::kNothing};
}

Tensor ElementOf(const Tensor& tensor, int64_t index) {
  if (tensor.type() == DType::kString) return Tensor::FromStrings({}, {tensor.strings()[index]});
  const int64_t width = BitsOf(tensor.type()) / 8;
  return Tensor::FromBytes(tensor.type(), {}, tensor.ReadBytes()->substr(index * width, width));
}

void Write(const Datum& datum, pb::TensorProto& tensor) { tensor = ToProto(datum.tensor); }

void Write(const Datum& datum, pb::MapProto& map) {
  const Tensor& keys = datum.items.at(0).tensor;
  map.set_key_type(static_cast<int>(keys.type()));
  map.mutable_values()->set_elem_type(pb::SequenceProto::TENSOR);
  for (int64_t i = 0; i < keys.size(); ++i) {
    keys.type() == DType::kString ? map.add_string_keys(keys.strings()[i])
                                  : map.add_keys(ElementOf(keys, i).ToInts()[0]);
    *map.mutable_values()->add_tensor_values() = ToProto(ElementOf(datum.items.at(1).tensor, i));
  }
}

void Write(const Datum& datum, pb::SequenceProto& sequence) {
  for (const Datum& item : datum.items) {
    const bool is_map = item.kind == Kind::kMap;
    sequence.set_elem_type(is_map ? pb::SequenceProto::MAP : pb::SequenceProto::TENSOR);
    is_map ? Write(item, *sequence.add_map_values()) : Write(item, *sequence.add_tensor_values());
  }
}

void Write(const Datum& datum, pb::OptionalProto& optional) {
  if (datum.kind == Kind::kTensor) {
    optional.set_elem_type(pb::OptionalProto::TENSOR);
    Write(datum, *optional.mutable_tensor_value());
  } else if (datum.kind == Kind::kSequence) {
    optional.set_elem_type(pb::OptionalProto::SEQUENCE);
    Write(datum, *optional.mutable_sequence_value());
  }
}

// Calls `visit` with an empty message of the kind that holds a value of the declared type.
auto VisitKind(const Declaration& declaration, auto visit) {
  const auto type = Parse<pb::TypeProto>(declaration.container_type);
  if (type.has_sequence_type()) return visit(pb::SequenceProto());
  if (type.has_map_type()) return visit(pb::MapProto());
  if (type.has_optional_type()) return visit(pb::OptionalProto());
  return visit(pb::TensorProto());
}

Datum Make(const pb::TypeProto& type, absl::FunctionRef<Tensor(DType, const Ints&)> make) {
  constexpr int64_t kLength = 3;
  if (type.has_optional_type()) return Make(type.optional_type().elem_type(), make);
  if (type.has_sequence_type()) {
    Datum sequence{.kind = Kind::kSequence, .items = std::vector<Datum>(kLength)};
    for (Datum& item : sequence.items) item = Make(type.sequence_type().elem_type(), make);
    return sequence;
  }
  if (type.has_map_type()) {
    const int values = type.map_type().value_type().tensor_type().elem_type();
    return {.kind = Kind::kMap,
            .items = {{make(DTypeFromNumber(type.map_type().key_type()), {kLength})},
                      {make(DTypeFromNumber(values), {kLength})}}};
  }
  Ints dims(type.tensor_type().has_shape() ? 0 : 1, kLength);
  for (const auto& dim : type.tensor_type().shape().dim()) {
    dims.push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value() : kLength);
  }
  return {make(DTypeFromNumber(type.tensor_type().elem_type()), dims)};
}

}  // namespace

Header ReadHeader(const std::filesystem::path& model) {
  pb::ModelProto proto;
  const Encoding encoding = ReadModel(InputFile(model), proto);
  Header header{.is_text = encoding == Encoding::kText,
                .has_overloads = std::ranges::any_of(
                    proto.functions(), [](const auto& each) { return !each.overload().empty(); })};
  for (const auto& entry : proto.metadata_props()) header.metadata[entry.key()] = entry.value();
  return header;
}

Datum ParseDatum(const std::string& bytes, const Declaration& declaration) {
  return VisitKind(declaration,
                   [&]<typename Proto>(const Proto&) { return ToDatum(Parse<Proto>(bytes)); });
}

std::string SerializeDatum(const Datum& datum, const std::string& name,
                           const Declaration& declaration) {
  return VisitKind(declaration, [&](auto proto) {
    Write(datum, proto);
    proto.set_name(name);
    return proto.SerializeAsString();
  });
}

std::string NameInFile(const std::string& bytes) {
  pb::TensorProto tensor;
  return tensor.ParseFromString(bytes) ? tensor.name() : "";
}

Datum MakeContainer(const std::string& container_type,
                    absl::FunctionRef<Tensor(DType, const Ints&)> make) {
  return Make(Parse<pb::TypeProto>(container_type), make);
}

}  // namespace onnxfold::verify
