#include "io/save.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "io/data_owners.h"
#include "io/export.h"
#include "io/output_file.h"
#include "io/save_progress.h"
#include "io/tensor_proto.h"
#include "io/text_forms.h"
#include "io/wire_format.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;

// As text, weights take several times their size, and all of it in memory.
constexpr int64_t kMostWeightsAsText = int64_t{64} << 20;

// A serialized model whose weights are read, or computed, only as they are written.
class Splice {
 public:
  // `weights` are initializers of the main graph, in order.
  Splice(pb::ModelProto& model, const Weights& weights) {
    pb::GraphProto* graph = model.unsafe_arena_release_graph();
    google::protobuf::RepeatedPtrField<pb::TensorProto> initializers;
    initializers.UnsafeArenaSwap(graph->mutable_initializer());
    const absl::Cleanup reassemble = [&] {
      initializers.UnsafeArenaSwap(graph->mutable_initializer());
      model.unsafe_arena_set_allocated_graph(graph);
    };

    pieces_.resize(1);  // The model's own fields, and the graph's length, which comes last.
    Add(graph->SerializeAsString());
    auto weight = weights.begin();
    for (const pb::TensorProto& initializer : initializers) {
      std::string fields = initializer.SerializeAsString();
      const Tensor* data = nullptr;
      if (weight != weights.end() && weight->first == &initializer) {
        data = &(weight++)->second;
        fields += FieldHeader(pb::TensorProto::kRawDataFieldNumber, data->byte_size());
      }
      const int64_t length = std::ssize(fields) + (data != nullptr ? data->byte_size() : 0);
      Add(FieldHeader(pb::GraphProto::kInitializerFieldNumber, length) + fields, data);
    }
    pieces_[0].bytes =
        model.SerializeAsString() + FieldHeader(pb::ModelProto::kGraphFieldNumber, size_);
    size_ += std::ssize(pieces_[0].bytes);
  }

  int64_t size() const { return size_; }

  void WriteTo(OutputFile& file, SaveProgress& progress) const {
    if (size_ > kLargestProto) Fail("the result is larger than 2 GB, even without its weights");
    for (const Piece& piece : pieces_) {
      file.Write(piece.bytes);
      if (piece.data == nullptr) continue;
      progress.StartOn(*piece.data);
      file.Write(*piece.data);
    }
  }

  void WriteTo(char* next, SaveProgress& progress) const {
    // What comes from a file is read straight to its place.
    const auto append = [&](std::string_view bytes) {
      if (bytes.data() != next) bytes.copy(next, bytes.size());
      next += bytes.size();
    };
    for (const Piece& piece : pieces_) {
      append(piece.bytes);
      if (piece.data == nullptr) continue;
      progress.StartOn(*piece.data);
      piece.data->Stream({next, static_cast<size_t>(piece.data->byte_size())}, append);
    }
  }

 private:
  struct Piece {
    std::string bytes;
    const Tensor* data = nullptr;
  };

  void Add(std::string bytes, const Tensor* data = nullptr) {
    size_ += std::ssize(bytes) + (data != nullptr ? data->byte_size() : 0);
    pieces_.push_back({std::move(bytes), data});
  }

  std::vector<Piece> pieces_;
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
                SaveProgress& progress) {
  if (const std::optional<TextForm> form = TextFormOf(file.path())) {
    for (const auto& [initializer, tensor] : weights) {
      progress.StartOn(tensor);
      SetData(tensor, *initializer);
    }
    file.Write(PrintText(proto, *form));
  } else {
    Splice(proto, weights).WriteTo(file, progress);
  }
}

// Returns the offset of each weight.
Ints WriteDataFile(const Weights& weights, OutputFile& file, SaveProgress& progress) {
  // Runtimes map large tensors instead of reading them if they start on a page.
  constexpr int64_t kPage = 4096;
  constexpr int64_t kVector = 64;
  Ints offsets;
  for (const auto& [proto, tensor] : weights) {
    progress.StartOn(tensor);
    const int64_t alignment = tensor.byte_size() >= 256 * kPage ? kPage : kVector;
    file.Write(std::string((alignment - file.size() % alignment) % alignment, '\0'));
    offsets.push_back(file.size());
    file.Write(tensor);
  }
  return offsets;
}

// A model and its data file cannot be replaced in one step. So the data always takes a name that is
// free, and the rename of the model is the moment at which the new pair replaces the old.
class PairWriter {
 public:
  PairWriter(pb::ModelProto& proto, const Weights& weights, fs::path path, SaveProgress& progress)
      : proto_(proto), weights_(weights), path_(std::move(path)), progress_(progress) {}

  void Write(const fs::path& data_path) {
    OutputFile data(data_path, /*successor_of=*/path_);
    offsets_ = WriteDataFile(weights_, data, progress_);
    Commit(data);
  }

  // A hard link would save the copy, but while it exists the onnx package refuses the file.
  void MoveData(const fs::path& from, const fs::path& to) {
    const auto source = std::make_shared<const InputFile>(from);
    OutputFile data(to, /*successor_of=*/path_);
    data.Write(Tensor::FromFile(DType::kUint8, {source->size()}, {source}));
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
    WriteModel(proto_, {}, model, progress_);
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
  SaveProgress& progress_;
  Ints offsets_;
  int64_t size_ = 0;
};

int64_t SaveWithDataFile(const Model& model, pb::ModelProto& proto, const Weights& weights,
                         const fs::path& path, SaveProgress& progress) {
  const std::vector<fs::path> obsolete = DataFilesThatGoWith(path, model);
  const fs::path data = FreeDataFileName(path);
  PairWriter writer(proto, weights, path, progress);
  writer.Write(data);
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
  pb::ModelProto proto;
  const Weights weights = ExportWithoutWeights(model, proto);
  SaveProgress progress(weights, options);
  const bool fits = FitInOneFile(proto, weights, path, options.largest_file);
  if (!IsStream(path) && !weights.empty() && (!fits || !model.external_files.empty())) {
    return SaveWithDataFile(model, proto, weights, path, progress);
  }
  OutputFile file(path);
  if (!fits && !weights.empty()) {
    Fail("cannot write %s: the result needs external data, and so a regular file", path.string());
  }
  WriteModel(proto, weights, file, progress);
  file.Commit();
  return file.size();
}

int64_t SaveToMemory(const Model& model, absl::FunctionRef<char*(size_t)> allocate,
                     const SaveOptions& options) {
  pb::ModelProto proto;
  const Weights weights = ExportForMemory(model, proto, options.data_folder);
  const Splice splice(proto, weights);
  if (splice.size() > kLargestProto) {
    Fail("the result is larger than the 2 GB that a serialized model can be, so it needs a file");
  }
  SaveProgress progress(weights, options);
  splice.WriteTo(allocate(splice.size()), progress);
  return splice.size();
}

}  // namespace onnxfold
