#include "tests/fuzz/random_protos.h"

#include <array>
#include <cstring>
#include <limits>

namespace onnxfold::fuzz {
namespace {

using Tensors = pb::TensorProto;
using Longs = std::numeric_limits<int64_t>;
using Floats = std::numeric_limits<float>;

constexpr auto kEdges = std::to_array<int64_t>(
    {Longs::min(), Longs::min() + 1, -(1LL << 31), -100, 63, 64, 65, 255, 1000, 65'536, 1'000'000,
     (1LL << 31) - 1, 1LL << 31, 1LL << 32, (1LL << 32) + 1, 1LL << 40, 1LL << 62, Longs::max()});
constexpr auto kReals = std::to_array<float>(
    {0, -0.0F, 1, -1, 0.5F, 2, 3, 1e-5F, 1e9F, 1e19F, Floats::max(), Floats::denorm_min(),
     Floats::infinity(), -Floats::infinity(), Floats::quiet_NaN()});
constexpr auto kWords = std::to_array<const char*>({"",
                                                    "SAME_UPPER",
                                                    "SAME_LOWER",
                                                    "VALID",
                                                    "NOTSET",
                                                    "constant",
                                                    "reflect",
                                                    "edge",
                                                    "wrap",
                                                    "nearest",
                                                    "linear",
                                                    "cubic",
                                                    "add",
                                                    "mul",
                                                    "max",
                                                    "min",
                                                    "none",
                                                    "mean",
                                                    "sum",
                                                    "tanh",
                                                    "bidirectional",
                                                    "reverse",
                                                    "CRD",
                                                    "LEFT",
                                                    "asymmetric",
                                                    "floor",
                                                    "align_corners",
                                                    "not_larger",
                                                    "ij,jk->ik",
                                                    "ii->i",
                                                    "...i,...i",
                                                    "ab->ba",
                                                    "a...->...",
                                                    "tf_crop_and_resize"});

template <typename T>
void Overwrite(std::string& bytes, size_t index, T value) {
  const size_t count = bytes.size() / sizeof(T);
  if (count > 0) std::memcpy(&bytes[index % count * sizeof(T)], &value, sizeof(T));
}

}  // namespace

int64_t RandomProtos::Integer() {
  if (OneIn(5)) return Among(kEdges);
  return OneIn(2) ? Below(3) : Below(13) - 4;
}

float RandomProtos::Real() { return Among(kReals); }

int RandomProtos::ElementType() {
  constexpr std::array kCommon = {Tensors::FLOAT, Tensors::FLOAT, Tensors::INT64,
                                  Tensors::INT64, Tensors::INT32, Tensors::BOOL};
  return OneIn(5) ? Below(Tensors::DataType_ARRAYSIZE) : Among(kCommon);
}

std::string RandomProtos::Name() { return "n" + std::to_string(Below(1'000'000)); }

pb::TensorProto RandomProtos::Tensor() {
  std::vector<int64_t> dims(OneIn(4) ? Below(5) : Below(2));
  for (int64_t& dim : dims) dim = Below(5);
  return Tensor(OneIn(2) ? Tensors::INT64 : ElementType(), dims);
}

pb::TensorProto RandomProtos::Tensor(int type, const std::vector<int64_t>& dims) {
  constexpr int64_t kMostElements = 512;
  pb::TensorProto tensor;
  tensor.set_data_type(type);
  int64_t size = 1;
  for (const int64_t wish : dims) {
    const int64_t dim = wish >= 0 && wish <= kMostElements / std::max<int64_t>(size, 1) ? wish : 1;
    tensor.add_dims(dim);
    size *= dim;
  }
  for (int64_t i = 0; i < size; ++i) {
    if (type == Tensors::FLOAT) {
      tensor.add_float_data(Real());
    } else if (type == Tensors::DOUBLE) {
      tensor.add_double_data(Real());
    } else if (type == Tensors::INT64) {
      tensor.add_int64_data(Integer());
    } else if (type == Tensors::UINT32 || type == Tensors::UINT64) {
      tensor.add_uint64_data(Integer());
    } else if (type == Tensors::STRING) {
      tensor.add_string_data(Among(kWords));
    } else {
      tensor.add_int32_data(static_cast<int32_t>(Integer()));
    }
  }
  return tensor;
}

pb::AttributeProto RandomProtos::Attribute(const std::string& name,
                                           pb::AttributeProto::AttributeType type) {
  pb::AttributeProto attribute;
  attribute.set_name(name);
  attribute.set_type(type);
  if (type == pb::AttributeProto::INT) attribute.set_i(name == "to" ? ElementType() : Integer());
  if (type == pb::AttributeProto::FLOAT) attribute.set_f(Real());
  if (type == pb::AttributeProto::STRING) attribute.set_s(Among(kWords));
  if (type == pb::AttributeProto::TENSOR) *attribute.mutable_t() = Tensor();
  for (int count = Below(5); count > 0; --count) {
    if (type == pb::AttributeProto::INTS) attribute.add_ints(Integer());
    if (type == pb::AttributeProto::FLOATS) attribute.add_floats(Real());
    if (type == pb::AttributeProto::STRINGS) attribute.add_strings(Among(kWords));
  }
  return attribute;
}

void RandomProtos::ChangeElement(pb::TensorProto& tensor) {
  if (tensor.int64_data_size() > 0) Among(*tensor.mutable_int64_data()) = Integer();
  if (tensor.int32_data_size() > 0) {
    Among(*tensor.mutable_int32_data()) = static_cast<int32_t>(Integer());
  }
  if (tensor.float_data_size() > 0) Among(*tensor.mutable_float_data()) = Real();
  if (!tensor.has_raw_data()) return;
  if (tensor.data_type() == Tensors::FLOAT) {
    Overwrite(*tensor.mutable_raw_data(), engine_(), Real());
  } else if (tensor.data_type() == Tensors::INT64) {
    Overwrite(*tensor.mutable_raw_data(), engine_(), Integer());
  } else {
    Overwrite(*tensor.mutable_raw_data(), engine_(), static_cast<char>(Integer()));
  }
}

void RandomProtos::ChangeType(pb::TypeProto& type) {
  pb::TypeProto::Tensor& tensor = *type.mutable_tensor_type();
  auto& dims = *tensor.mutable_shape()->mutable_dim();
  if (OneIn(8)) {
    tensor.set_elem_type(ElementType());
  } else if (OneIn(16)) {
    tensor.clear_shape();
  } else if (dims.empty() || OneIn(8)) {
    dims.Add()->set_dim_value(Below(4));
  } else if (OneIn(8)) {
    dims.RemoveLast();
  } else if (OneIn(3)) {
    Among(dims).set_dim_param(OneIn(2) ? "N" : "M");
  } else {
    Among(dims).set_dim_value(Integer());
  }
}

void RandomProtos::Damage(google::protobuf::Message& message) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const Field*> present;
  reflection.ListFields(message, &present);
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  const Field* field =
      present.empty() || OneIn(6) ? type.field(Below(type.field_count())) : Among(present);
  const int count = field->is_repeated() ? reflection.FieldSize(message, field) : 0;
  const bool is_message = field->cpp_type() == Field::CPPTYPE_MESSAGE;
  if (OneIn(8)) {
    count > 0 ? reflection.RemoveLast(&message, field) : reflection.ClearField(&message, field);
  } else if (count > 1 && OneIn(6)) {
    reflection.SwapElements(&message, field, Below(count), Below(count));
  } else if (is_message && count > 0) {
    auto& element = *reflection.MutableRepeatedMessage(&message, field, Below(count));
    OneIn(8) ? reflection.AddMessage(&message, field)->CopyFrom(element) : Damage(element);
  } else if (is_message) {
    Damage(field->is_repeated() ? *reflection.AddMessage(&message, field)
                                : *reflection.MutableMessage(&message, field));
  } else if (field->cpp_type() == Field::CPPTYPE_INT64) {
    field->is_repeated() ? reflection.AddInt64(&message, field, Integer())
                         : reflection.SetInt64(&message, field, Integer());
  } else if (field->cpp_type() == Field::CPPTYPE_STRING) {
    field->is_repeated() ? reflection.AddString(&message, field, OneIn(2) ? "" : Name())
                         : reflection.SetString(&message, field, Among(kWords));
  } else if (field->cpp_type() == Field::CPPTYPE_INT32 && !field->is_repeated()) {
    reflection.SetInt32(&message, field, ElementType());
  }
}

}  // namespace onnxfold::fuzz
