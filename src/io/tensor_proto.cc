#include "io/tensor_proto.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "io/validate.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

// The low `width` bytes of each element, which is how every typed field maps to raw_data.
template <typename Field>
std::string Pack(const Field& field, size_t width) {
  std::string bytes(field.size() * width, '\0');
  for (int i = 0; i < field.size(); ++i) std::memcpy(&bytes[i * width], &field[i], width);
  return bytes;
}

std::string TakeInlineData(pb::TensorProto& proto, DType type) {
  if (proto.has_raw_data()) return std::move(*proto.mutable_raw_data());
  switch (type) {
    case DType::kFloat:
    case DType::kComplex64:
      return Pack(proto.float_data(), sizeof(float));
    case DType::kDouble:
    case DType::kComplex128:
      return Pack(proto.double_data(), sizeof(double));
    case DType::kInt64:
      return Pack(proto.int64_data(), sizeof(int64_t));
    case DType::kUint32:
    case DType::kUint64:
      return Pack(proto.uint64_data(), BitsOf(type) / 8);
    default:  // Types narrower than a byte are packed into bytes here too.
      return Pack(proto.int32_data(), std::max(BitsOf(type) / 8, 1));
  }
}

DType TypeOf(const pb::TensorProto& proto) {
  const DType type = DTypeFromNumber(proto.data_type());
  if (type == DType::kUndefined) {
    Fail("tensor \"%s\" has the unknown element type %d", proto.name(), proto.data_type());
  }
  return type;
}

void ClearModelledFields(pb::TensorProto& proto) {
  proto.clear_name();
  proto.clear_dims();
  proto.clear_data_type();
  proto.clear_raw_data();
  proto.clear_float_data();
  proto.clear_double_data();
  proto.clear_int32_data();
  proto.clear_int64_data();
  proto.clear_uint64_data();
  proto.clear_string_data();
  proto.clear_external_data();
  proto.clear_data_location();
}

}  // namespace

std::optional<DataReference> DataReference::Of(const pb::TensorProto& proto) {
  if (proto.data_location() != pb::TensorProto::EXTERNAL) return std::nullopt;
  DataReference reference;
  for (const pb::StringStringEntryProto& entry : proto.external_data()) {
    const auto number = [&] {
      int64_t value = 0;
      if (!absl::SimpleAtoi(entry.value(), &value) || value < 0) {
        Fail("tensor \"%s\" has the external data %s \"%s\"", proto.name(), entry.key(),
             entry.value());
      }
      return value;
    };
    if (entry.key() == "location") reference.location = entry.value();
    if (entry.key() == "offset") reference.offset = number();
    if (entry.key() == "length") reference.length = number();
  }
  return reference;
}

void DataReference::WriteTo(pb::TensorProto& proto) const {
  proto.set_data_location(pb::TensorProto::EXTERNAL);
  proto.clear_external_data();
  const auto add = [&](const char* key, std::string value) {
    pb::StringStringEntryProto& entry = *proto.add_external_data();
    entry.set_key(key);
    entry.set_value(std::move(value));
  };
  add("location", location);
  add("offset", absl::StrCat(offset));
  if (length) add("length", absl::StrCat(*length));
}

TensorReader::TensorReader(std::shared_ptr<const InputFile> model_file, DataFolder data_folder)
    : data_folder_(std::move(data_folder)) {
  if (model_file != nullptr) own_files_.emplace(DataReference::kModelFile, std::move(model_file));
}

std::shared_ptr<const InputFile> TensorReader::Borrow(std::string_view data,
                                                      pb::TensorProto& proto) {
  const std::string location = absl::StrCat("#onnxfold.", own_files_.size());
  DataReference{location, 0, std::ssize(data)}.WriteTo(proto);
  return own_files_[location] = std::make_shared<const InputFile>(InputFile::InMemory{data});
}

bool TensorReader::IsOpaque(const pb::TensorProto& proto) const {
  if (data_folder_.is_needed()) return false;
  const std::optional<DataReference> reference = DataReference::Of(proto);
  return reference && !own_files_.contains(reference->location);
}

std::shared_ptr<const InputFile> TensorReader::Open(const std::string& location,
                                                    const std::string& name) {
  if (const auto own = own_files_.find(location); own != own_files_.end()) return own->second;
  auto& opened = external_files_[std::filesystem::path(location).lexically_normal().string()];
  if (!opened) opened = data_folder_.Open(location, name);
  return opened;
}

FileRange TensorReader::Locate(const DataReference& reference, const std::string& name,
                               int64_t size) {
  std::shared_ptr<const InputFile> file = Open(reference.location, name);
  // A length of zero is how some writers omit it.
  if (const int64_t length = reference.length.value_or(0); length != 0 && length != size) {
    Fail("tensor \"%s\" has %d bytes of data, but its type and dims need %d", name, length, size);
  }
  if (size > file->size() - reference.offset) {
    Fail("%s is too short: it has %d bytes, and tensor \"%s\" needs %d at offset %d",
         file->path().string(), file->size(), name, size, reference.offset);
  }
  return {std::move(file), reference.offset};
}

Tensor TensorReader::Take(pb::TensorProto& proto) {
  const DType type = TypeOf(proto);
  ValidateDims(proto.name(), proto.dims());
  const Ints dims(proto.dims().begin(), proto.dims().end());
  Tensor tensor;
  try {
    if (type == DType::kString) {
      tensor = Tensor::FromStrings(dims, {proto.string_data().begin(), proto.string_data().end()});
    } else if (const std::optional<DataReference> reference = DataReference::Of(proto)) {
      tensor =
          Tensor::FromFile(type, dims, Locate(*reference, proto.name(), ByteCount(type, dims)));
    } else {
      tensor = Tensor::FromBytes(type, dims, TakeInlineData(proto, type));
    }
  } catch (const Undecidable&) {
    Fail("the data of tensor \"%s\" does not fit its type, %s[%s]", proto.name(), NameOf(type),
         absl::StrJoin(dims, ", "));
  }
  ClearModelledFields(proto);
  return tensor;
}

void TensorReader::Inline(pb::TensorProto& proto) {
  if (proto.data_location() != pb::TensorProto::EXTERNAL || IsOpaque(proto)) return;
  const std::string name = proto.name();
  const Tensor tensor = Take(proto);
  proto.set_name(name);
  Describe(tensor, proto);
  SetData(tensor, proto);
}

std::vector<std::shared_ptr<const InputFile>> TensorReader::ExternalFiles() const {
  const auto files = std::views::values(external_files_);
  return {files.begin(), files.end()};
}

Facts FactsOfOpaque(const pb::TensorProto& proto) {
  ValidateDims(proto.name(), proto.dims());
  return {.type = TypeOf(proto), .shape = Shape(proto.dims().begin(), proto.dims().end())};
}

void Describe(const Tensor& tensor, pb::TensorProto& proto) {
  proto.set_data_type(static_cast<int>(tensor.type()));
  proto.mutable_dims()->Assign(tensor.dims().begin(), tensor.dims().end());
}

void SetData(const Tensor& tensor, pb::TensorProto& proto) {
  proto.clear_external_data();
  proto.clear_data_location();
  if (tensor.type() == DType::kString) {
    proto.mutable_string_data()->Assign(tensor.strings().begin(), tensor.strings().end());
  } else {
    proto.set_raw_data(*tensor.ReadBytes());
  }
}

pb::TensorProto ToProto(const Tensor& tensor) {
  pb::TensorProto proto;
  Describe(tensor, proto);
  SetData(tensor, proto);
  return proto;
}

}  // namespace onnxfold
