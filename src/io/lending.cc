#include "io/lending.h"

#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "io/export.h"
#include "io/save_progress.h"

namespace onnxfold {
namespace {

// The data of a large tensor, if it is laid out as raw_data. Otherwise empty.
std::string_view WeightOf(const pb::TensorProto& tensor) {
  std::string_view bytes = tensor.raw_data();
  if (!tensor.has_raw_data() && tensor.data_type() == pb::TensorProto::FLOAT) {
    bytes = {reinterpret_cast<const char*>(tensor.float_data().data()),
             tensor.float_data().size() * sizeof(float)};
  }
  const bool is_weight = std::ssize(bytes) >= kSmallestWeight &&
                         tensor.data_location() != pb::TensorProto::EXTERNAL &&
                         tensor.data_type() != pb::TensorProto::STRING;
  return is_weight ? bytes : std::string_view();
}

// Copies nothing, if both are on one arena or on none.
void SwapWeights(pb::TensorProto& a, pb::TensorProto& b) {
  if (a.has_raw_data() || b.has_raw_data()) {
    a.mutable_raw_data()->swap(*b.mutable_raw_data());
  } else {
    a.mutable_float_data()->Swap(b.mutable_float_data());
  }
}

// An empty message on the same arena, if any.
template <typename Message>
auto NewBeside(Message& other) {
  const auto release = [](Message* message) {
    if (message->GetArena() == nullptr) delete message;
  };
  return std::unique_ptr<Message, decltype(release)>(other.New(other.GetArena()));
}

std::vector<pb::TensorProto*> TensorsOf(pb::ModelProto& model) {
  std::vector<pb::TensorProto*> tensors;
  ForEachTensor(model, [&](pb::TensorProto& tensor) { tensors.push_back(&tensor); });
  return tensors;
}

}  // namespace

std::unique_ptr<Model> LoadForReading(const pb::ModelProto& proto, const LoadOptions& options) {
  TensorReader reader(nullptr, DataFolder(options.data_folder));
  pb::ModelProto copy;
  if (proto.has_ir_version()) copy.set_ir_version(proto.ir_version());
  *copy.mutable_opset_import() = proto.opset_import();
  *copy.mutable_functions() = proto.functions();
  if (proto.has_graph()) {
    pb::GraphProto& graph = *copy.mutable_graph();
    *graph.mutable_input() = proto.graph().input();
    *graph.mutable_output() = proto.graph().output();
    *graph.mutable_value_info() = proto.graph().value_info();
    *graph.mutable_node() = proto.graph().node();
    *graph.mutable_sparse_initializer() = proto.graph().sparse_initializer();
  }
  for (const pb::TensorProto& initializer : proto.graph().initializer()) {
    pb::TensorProto& added = *copy.mutable_graph()->add_initializer();
    if (const std::string_view weight = WeightOf(initializer); weight.empty()) {
      added = initializer;
    } else {
      added.set_name(initializer.name());
      added.set_data_type(initializer.data_type());
      *added.mutable_dims() = initializer.dims();
      reader.Borrow(weight, added);
    }
  }
  return Load(copy, reader, options);
}

// Protobuf cannot copy all but one field, so the weights step aside meanwhile.
pb::ModelProto Lender::CopyWithoutWeights(TensorReader& reader) {
  const std::vector<pb::TensorProto*> tensors = TensorsOf(*proto_);
  std::vector<std::pair<size_t, decltype(NewBeside(*tensors[0]))>> aside;
  aside.reserve(tensors.size());
  pb::ModelProto copy;
  {
    const absl::Cleanup put_back = [&] {
      for (const auto& [i, holder] : aside) SwapWeights(*tensors[i], *holder);
    };
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (WeightOf(*tensors[i]).empty()) continue;
      auto holder = NewBeside(*tensors[i]);
      SwapWeights(*tensors[i], *holder);
      aside.emplace_back(i, std::move(holder));
    }
    copy = *proto_;
  }
  const std::vector<pb::TensorProto*> copies = TensorsOf(copy);
  for (const auto& [i, holder] : aside) {
    owners_[reader.Borrow(WeightOf(*tensors[i]), *copies[i])] = tensors[i];
  }
  return copy;
}

std::unique_ptr<Model> Lender::Load(const LoadOptions& options) {
  TensorReader reader(nullptr, DataFolder(options.data_folder));
  pb::ModelProto copy = CopyWithoutWeights(reader);
  return onnxfold::Load(copy, reader, options);
}

void Lender::Replace(const Model& model, const SaveOptions& options) {
  const auto result = NewBeside(*proto_);
  std::vector<std::pair<pb::TensorProto*, pb::TensorProto*>> moves;
  const Weights weights = ExportForMemory(model, *result, options.data_folder);
  SaveProgress progress(weights, options);
  for (const auto& [initializer, tensor] : weights) {
    progress.StartOn(tensor);
    const FileRange* range = tensor.file_range();
    // A buffer can go to only one initializer. Another, in another shape, gets a copy.
    if (auto owner = owners_.extract(range != nullptr ? range->file : nullptr)) {
      if (owner.mapped()->has_raw_data()) initializer->set_raw_data("");
      moves.emplace_back(owner.mapped(), initializer);
    } else {
      SetData(tensor, *initializer);
    }
  }
  // Nothing fails from here on.
  for (const auto& [from, to] : moves) SwapWeights(*from, *to);
  proto_->Swap(result.get());
}

}  // namespace onnxfold
