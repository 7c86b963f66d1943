#include "io/wire_reader.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <string>

#include "io/model_limits.h"
#include "io/tensor_proto.h"
#include "io/validate.h"
#include "io/wire_format.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

namespace io = google::protobuf::io;
using Wire = google::protobuf::internal::WireFormatLite;

// A field shorter than this goes to protobuf's own parser, tensor data included.
constexpr int kLargeField = 4096;

[[noreturn]] void FailToParse() { Fail("not an ONNX model, or a truncated or damaged one"); }

void Check(bool succeeded) {
  if (!succeeded) FailToParse();
}

// Protobuf does not say why it refuses, so a second try without its limit on depth tells.
void Merge(const std::string& fields, int depth_left, google::protobuf::MessageLite& message) {
  const auto merges_within = [&](int depth) {
    io::CodedInputStream input(reinterpret_cast<const uint8_t*>(fields.data()),
                               static_cast<int>(fields.size()));
    input.SetRecursionLimit(depth);
    return message.MergeFromCodedStream(&input) && input.ConsumedEntireMessage();
  };
  if (merges_within(depth_left)) return;
  if (merges_within(kLargeField / 4)) FailOnNesting();
  FailToParse();
}

class FileSource : public io::CopyingInputStream {
 public:
  explicit FileSource(const InputFile& file) : file_(file) {}

  int Read(void* buffer, int size) override {
    const int64_t start = position_;
    const int count = Skip(size);
    file_.Read(start, {static_cast<char*>(buffer), static_cast<size_t>(count)});
    return count;
  }

  int Skip(int size) override {
    const int count = static_cast<int>(std::min<int64_t>(size, file_.size() - position_));
    position_ += count;
    return count;
  }

 private:
  const InputFile& file_;
  int64_t position_ = 0;
};

// Walks down the fields that can lead to a weight, and leaves all others to protobuf.
class Reader {
 public:
  Reader(io::ZeroCopyInputStream& stream, int64_t size) : file_size_(size), input_(&stream) {}

  // Reads up to the current limit.
  template <typename Message>
  void Read(Message& message) {
    std::string pending;
    const auto merge_pending = [&] {
      Merge(pending, input_.RecursionBudget(), message);
      pending.clear();
    };
    while (const uint32_t tag = input_.ReadTag()) {
      if (Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED) {
        AppendScalarField(tag, pending);
        continue;
      }
      int length = 0;
      Check(input_.ReadVarintSizeAsInt(&length) && length <= BytesLeft());
      if (length >= kLargeField) {
        merge_pending();  // Keeps the elements of repeated fields in order.
        if (ReadLarge(message, Wire::GetTagFieldNumber(tag), length)) continue;
      }
      pending += FieldHeader(Wire::GetTagFieldNumber(tag), length);
      pending.resize(pending.size() + length);
      Check(input_.ReadRaw(&pending[pending.size() - length], length));
    }
    Check(input_.ConsumedEntireMessage() && BytesLeft() == 0);
    merge_pending();
  }

 private:
  void AppendScalarField(uint32_t tag, std::string& bytes) {
    std::string field;
    {
      io::StringOutputStream stream(&field);
      io::CodedOutputStream copy(&stream);
      Check(Wire::SkipField(&input_, tag, &copy));
    }
    bytes += field;
  }

  int64_t BytesLeft() const {
    const int limit = input_.BytesUntilLimit();
    return limit >= 0 ? limit : file_size_ - input_.CurrentPosition();
  }

  template <typename Message>
  bool Descend(Message* message, int length) {
    const auto [limit, depth_left] = input_.IncrementRecursionDepthAndPushLimit(length);
    if (depth_left < 0) FailOnNesting();
    Read(*message);
    Check(input_.DecrementRecursionDepthAndPopLimit(limit));
    return true;
  }

  // Each returns whether it has dealt with the field.
  bool ReadLarge(pb::ModelProto& model, int field, int length) {
    return field == pb::ModelProto::kGraphFieldNumber && Descend(model.mutable_graph(), length);
  }

  bool ReadLarge(pb::GraphProto& graph, int field, int length) {
    if (field == pb::GraphProto::kNodeFieldNumber) return Descend(graph.add_node(), length);
    return field == pb::GraphProto::kInitializerFieldNumber &&
           Descend(graph.add_initializer(), length);
  }

  bool ReadLarge(pb::NodeProto& node, int field, int length) {
    return field == pb::NodeProto::kAttributeFieldNumber && Descend(node.add_attribute(), length);
  }

  bool ReadLarge(pb::AttributeProto& attribute, int field, int length) {
    if (field == pb::AttributeProto::kGFieldNumber) return Descend(attribute.mutable_g(), length);
    return field == pb::AttributeProto::kTFieldNumber && Descend(attribute.mutable_t(), length);
  }

  bool ReadLarge(pb::TensorProto& tensor, int field, int length) {
    if (field != pb::TensorProto::kRawDataFieldNumber && !IsAllFloats(tensor, field, length)) {
      return false;
    }
    skipped_ = {std::string(DataReference::kModelFile), input_.CurrentPosition(), length};
    Check(input_.Skip(length));
    return true;
  }

  // Packed float_data has the layout of raw_data, if one field holds all of it.
  static bool IsAllFloats(const pb::TensorProto& tensor, int field, int length) {
    double expected = sizeof(float);
    for (const int64_t dim : tensor.dims()) expected *= static_cast<double>(dim);
    return field == pb::TensorProto::kFloatDataFieldNumber &&
           tensor.data_type() == pb::TensorProto::FLOAT && expected == length;
  }

  // The reference is written last, since the file may still set data_location to DEFAULT.
  bool Descend(pb::TensorProto* tensor, int length) {
    skipped_.reset();
    Descend<pb::TensorProto>(tensor, length);
    if (skipped_ && tensor->data_location() != pb::TensorProto::EXTERNAL) {
      skipped_->WriteTo(*tensor);
    }
    return true;
  }

  int64_t file_size_;
  io::CodedInputStream input_;
  std::optional<DataReference> skipped_;
};

}  // namespace

void ReadWithoutWeights(const InputFile& file, pb::ModelProto& model) {
  FileSource source(file);
  io::CopyingInputStreamAdaptor stream(&source, kLargeField * 4);
  Reader(stream, file.size()).Read(model);
}

}  // namespace onnxfold
