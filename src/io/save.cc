#include "io/save.h"

#include <algorithm>
#include <limits>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "io/export.h"
#include "io/output_file.h"
#include "io/save_progress.h"
#include "io/tensor_proto.h"
#include "io/wire_format.h"
#include "io/wire_reader.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kLargestProto = std::numeric_limits<int>::max();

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

  void WriteTo(const fs::path& path, SaveProgress& progress) const {
    if (size_ > kLargestProto) Fail("the result is larger than 2 GB, even without its weights");
    OutputFile file(path);
    for (const Piece& piece : pieces_) {
      file.Write(piece.bytes);
      if (piece.data == nullptr) continue;
      progress.StartOn(*piece.data);
      file.Write(*piece.data);
    }
    file.Commit();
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

// Whether `data` belongs to the model at `path`, and so goes when that model is replaced.
bool IsReplacedWith(const fs::path& path, const fs::path& data, const Model& source) {
  if (source.source_file != nullptr && !IsSameFile(source.source_file->path(), path) &&
      std::ranges::any_of(source.external_files,
                          [&](const auto& file) { return IsSameFile(file->path(), data); })) {
    return false;
  }
  try {
    pb::ModelProto old;
    ReadWithoutWeights(InputFile(path), old);
    bool refers_to_data = false;
    ForEachTensor(old, [&](const pb::TensorProto& tensor) {
      const std::optional<DataReference> reference = DataReference::Of(tensor);
      refers_to_data |= reference && reference->location == data.filename();
    });
    return refers_to_data;
  } catch (const Error&) {  // There is no model at `path`.
    return false;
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

// No file that a model refers to is ever overwritten. The weights first get a name that is free,
// and take over the usual one only when the model that used it is gone.
int64_t SaveWithDataFile(const Model& model, pb::ModelProto& proto, const Weights& weights,
                         const fs::path& path, SaveProgress& progress) {
  if (IsTaken(path) && !fs::is_regular_file(path)) {
    Fail("cannot write %s: a model with external data needs a regular file", path.string());
  }
  const fs::path usual = path.string() + ".data";
  fs::path data = usual;
  for (int n = 1; IsTaken(data); ++n) data = absl::StrCat(path.string(), ".", n, ".data");
  const bool frees_usual = data != usual && IsReplacedWith(path, usual, model);

  OutputFile file(data);
  if (IsTaken(path)) file.SyncOnCommit();
  const Ints offsets = WriteDataFile(weights, file, progress);
  file.Commit();
  const auto write_model = [&](const fs::path& data_path) {
    for (size_t i = 0; i < weights.size(); ++i) {
      DataReference{data_path.filename(), offsets[i], weights[i].second.byte_size()}.WriteTo(
          *weights[i].first);
    }
    const Splice splice(proto, {});
    splice.WriteTo(path, progress);
    return splice.size() + file.size();
  };

  std::error_code error;
  absl::Cleanup remove_data = [&] { fs::remove(data, error); };
  int64_t size = write_model(data);
  if (frees_usual && fs::remove(usual, error)) {
    fs::create_hard_link(data, usual, error);
    try {
      if (!error) return write_model(usual);
    } catch (const Error&) {  // The model is whole as it is.
      fs::remove(usual, error);
    }
  }
  std::move(remove_data).Cancel();
  return size;
}

}  // namespace

int64_t Save(const Model& model, const fs::path& path, const SaveOptions& options) {
  pb::ModelProto proto;
  const Weights weights = ExportWithoutWeights(model, proto);
  SaveProgress progress(weights, options);
  if (model.external_files.empty() || weights.empty()) {
    const Splice splice(proto, weights);
    if (splice.size() <= kLargestProto) {
      splice.WriteTo(path, progress);
      return splice.size();
    }
  }
  return SaveWithDataFile(model, proto, weights, path, progress);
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
