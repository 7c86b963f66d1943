#include "io/save.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "io/data_owners.h"
#include "io/export.h"
#include "io/output_file.h"
#include "io/save_progress.h"
#include "io/streaming.h"
#include "io/tensor_proto.h"
#include "io/text_forms.h"
#include "io/wire_format.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;
using google::protobuf::Arena;

// As text, weights take several times their size, and all of it in memory.
constexpr int64_t kMostWeightsAsText = int64_t{64} << 20;

// A serialized model whose weights are read, or computed, only as they are written.
class Splice {
 public:
  // `model` is on an arena. `weights` are initializers of its main graph, in order.
  Splice(pb::ModelProto& model, const Weights& weights) {
    pb::GraphProto* graph = model.unsafe_arena_release_graph();
    auto& initializers =
        *Arena::Create<google::protobuf::RepeatedPtrField<pb::TensorProto>>(model.GetArena());
    initializers.UnsafeArenaSwap(graph->mutable_initializer());
    const absl::Cleanup reassemble = [&] {
      initializers.UnsafeArenaSwap(graph->mutable_initializer());
      model.unsafe_arena_set_allocated_graph(graph);
    };

    parts_.resize(1);  // The model's own fields, and the graph's length, which comes last.
    Add(Verbatim(graph->SerializeAsString()));
    auto weight = weights.begin();
    for (const pb::TensorProto& initializer : initializers) {
      std::string fields = initializer.SerializeAsString();
      const Tensor* data = nullptr;
      if (weight != weights.end() && weight->first == &initializer) {
        data = &(weight++)->second;
        fields += FieldHeader(pb::TensorProto::kRawDataFieldNumber, data->byte_size());
      }
      const int64_t length = std::ssize(fields) + (data != nullptr ? data->byte_size() : 0);
      Add(Verbatim(FieldHeader(pb::GraphProto::kInitializerFieldNumber, length) + fields));
      if (data != nullptr) Add(*data);
    }
    parts_[0] =
        Verbatim(model.SerializeAsString() + FieldHeader(pb::ModelProto::kGraphFieldNumber, size_));
    size_ += parts_[0].byte_size();
  }

  int64_t size() const { return size_; }

  void WriteTo(OutputFile& file, const SaveOptions& options) const {
    if (size_ > kLargestProto) Fail("the result is larger than 2 GB, even without its weights");
    StreamTo(file, parts_, options.progress);
  }

  void WriteTo(char* memory, const SaveOptions& options) const {
    StreamTo(memory, parts_, options.progress);
  }

 private:
  void Add(Tensor part) {
    size_ += part.byte_size();
    parts_.push_back(std::move(part));
  }

  std::vector<Tensor> parts_;
  int64_t size_ = 0;
};

bool IsTaken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

// What cannot be removed only wastes space.
void Remove(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

fs::path FreeDataFileName(const fs::path& path) {
  int number = 0;
  while (IsTaken(DataFileName(path, number))) ++number;
  return DataFileName(path, number);
}

bool FitInOneFile(pb::ModelProto& proto, const Weights& weights, const fs::path& path,
                  int64_t largest_file) {
  // An upper bound for the header of raw_data, and for what the lengths around it grow by.
  constexpr int64_t kFraming = 16;
  int64_t size = 0;
  for (const auto& [initializer, tensor] : weights) size += tensor.byte_size() + kFraming;
  if (TextFormOf(path)) return size <= kMostWeightsAsText;
  return size + static_cast<int64_t>(proto.ByteSizeLong()) <= largest_file;
}

// In the form that the extension of its path names.
void WriteModel(pb::ModelProto& proto, const Weights& weights, OutputFile& file,
                const SaveOptions& options) {
  if (const std::optional<TextForm> form = TextFormOf(file.path())) {
    SaveProgress progress(weights, options);
    for (const auto& [initializer, tensor] : weights) {
      progress.StartOn(tensor);
      SetData(tensor, *initializer);
    }
    file.Write(PrintText(proto, *form));
  } else {
    Splice(proto, weights).WriteTo(file, options);
  }
}

// Returns the offset of each weight.
Ints WriteDataFile(const Weights& weights, OutputFile& file, const SaveOptions& options) {
  // Runtimes map large tensors instead of reading them if they start on a page.
  constexpr int64_t kPage = 4096;
  constexpr int64_t kVector = 64;
  Ints offsets;
  std::vector<Tensor> parts;
  int64_t size = 0;
  for (const auto& [proto, tensor] : weights) {
    const int64_t alignment = tensor.byte_size() >= 256 * kPage ? kPage : kVector;
    const int64_t gap = (alignment - size % alignment) % alignment;
    parts.push_back(Verbatim(std::string(gap, '\0')));
    parts.push_back(tensor);
    offsets.push_back(size + gap);
    size += gap + tensor.byte_size();
  }
  StreamTo(file, parts, options.progress);
  return offsets;
}

// A model and its data file cannot be replaced in one step. So the data always takes a name that is
// free, and the rename of the model is the moment at which the new pair replaces the old.
class PairWriter {
 public:
  PairWriter(pb::ModelProto& proto, const Weights& weights, fs::path path)
      : proto_(proto), weights_(weights), path_(std::move(path)) {}

  void Write(const fs::path& data_path, const SaveOptions& options) {
    OutputFile data(data_path, /*successor_of=*/path_);
    offsets_ = WriteDataFile(weights_, data, options);
    Commit(data);
  }

  // A hard link would save the copy, but while it exists the onnx package refuses the file.
  void MoveData(const fs::path& from, const fs::path& to) {
    const auto source = std::make_shared<const InputFile>(from);
    OutputFile data(to, /*successor_of=*/path_);
    const Tensor bytes = Tensor::FromFile(DType::kUint8, {source->size()}, {source});
    StreamTo(data, {&bytes, 1}, {});
    Commit(data);
    Remove(from);
  }

  int64_t size() const { return size_; }

 private:
  void Commit(OutputFile& data) {
    for (size_t i = 0; i < weights_.size(); ++i) {
      const auto& [initializer, tensor] = weights_[i];
      DataReference{data.path().filename(), offsets_[i], tensor.byte_size()}.WriteTo(*initializer);
    }
    OutputFile model(path_);
    WriteModel(proto_, {}, model, {});
    data.Finish();
    model.Finish();
    if (IsTaken(data.path())) Fail("another process is writing %s", data.path().string());
    data.Commit();
    absl::Cleanup take_back = [&] { Remove(data.path()); };
    model.Commit();
    std::move(take_back).Cancel();
    size_ = model.size() + data.size();
  }

  pb::ModelProto& proto_;
  const Weights& weights_;
  fs::path path_;
  Ints offsets_;
  int64_t size_ = 0;
};

int64_t SaveWithDataFile(const Model& model, pb::ModelProto& proto, const Weights& weights,
                         const fs::path& path, const SaveOptions& options) {
  const std::vector<fs::path> obsolete = DataFilesThatGoWith(path, model);
  const fs::path data = FreeDataFileName(path);
  PairWriter writer(proto, weights, path);
  writer.Write(data, options);
  std::ranges::for_each(obsolete, [&](const fs::path& file) {
    if (!IsSameFile(file, data)) Remove(file);  // The old model's may have been missing.
  });
  try {
    if (const fs::path usual = DataFileName(path, 0); !IsTaken(usual)) writer.MoveData(data, usual);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the pair is whole under either name.
  }
  return writer.size();
}

void RefuseToOverwriteData(const Model& model, const fs::path& path) {
  if (!IsTaken(path)) return;
  for (const auto& file : model.external_files) {
    if (IsSameFile(file->path(), path)) {
      Fail("the result would overwrite %s, which holds the model's weights", path.string());
    }
  }
}

}  // namespace

int64_t Save(const Model& model, const fs::path& path, const SaveOptions& options) {
  RefuseToOverwriteData(model, path);
  Arena arena;
  auto& proto = *pb::ModelProto::default_instance().New(&arena);
  const Weights weights = ExportWithoutWeights(model, proto);
  const bool fits = FitInOneFile(proto, weights, path, options.largest_file);
  if (!IsStream(path) && !weights.empty() && (!fits || !model.external_files.empty())) {
    return SaveWithDataFile(model, proto, weights, path, options);
  }
  OutputFile file(path);
  if (!fits && !weights.empty()) {
    Fail("cannot write %s: the result needs external data, and so a regular file", path.string());
  }
  WriteModel(proto, weights, file, options);
  file.Commit();
  return file.size();
}

int64_t SaveToMemory(const Model& model, absl::FunctionRef<char*(size_t)> allocate,
                     const SaveOptions& options) {
  Arena arena;
  auto& proto = *pb::ModelProto::default_instance().New(&arena);
  const Weights weights = ExportForMemory(model, proto, options.data_folder);
  const Splice splice(proto, weights);
  if (splice.size() > kLargestProto) {
    Fail("the result is larger than the 2 GB that a serialized model can be, so it needs a file");
  }
  splice.WriteTo(allocate(splice.size()), options);
  return splice.size();
}

}  // namespace onnxfold
