// Between TensorProto and Tensor.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "io/data_folder.h"
#include "io/proto.h"
#include "onnxfold/ir/graph.h"

namespace onnxfold {

// Where a tensor's data is, if not in its proto.
struct DataReference {
  // Stands for the model's own file. ONNX keeps locations that start with '#' for such uses.
  static constexpr std::string_view kModelFile = "#";

  std::string location;
  int64_t offset = 0;
  std::optional<int64_t> length = {};

  static std::optional<DataReference> Of(const pb::TensorProto& proto);
  void WriteTo(pb::TensorProto& proto) const;
};

// Reads the tensors of one model, opening each file once.
class TensorReader {
 public:
  // For a model in memory, which has neither a file nor a folder for external data.
  TensorReader() = default;
  // `model_file` may be null.
  TensorReader(std::shared_ptr<const InputFile> model_file, DataFolder data_folder);

  // Makes `proto` refer to `data`, which must outlive its Tensor. Returns what that will read from.
  std::shared_ptr<const InputFile> Borrow(std::string_view data, pb::TensorProto& proto);
  // Whether its data is in a file whose folder is not known.
  bool IsOpaque(const pb::TensorProto& proto) const;

  // Checks the size of the data without reading it. Leaves in `proto` what Tensor does not model.
  Tensor Take(pb::TensorProto& proto);
  // Moves external data into `proto`, unless it is opaque, for a tensor that is passed through.
  void Inline(pb::TensorProto& proto);

  // Those opened so far.
  std::vector<std::shared_ptr<const InputFile>> ExternalFiles() const;

 private:
  std::shared_ptr<const InputFile> Open(const std::string& location, const std::string& name);
  FileRange Locate(const DataReference& reference, const std::string& name, int64_t size);

  DataFolder data_folder_;
  // The model's own file and borrowed data, by their made-up locations.
  std::map<std::string, std::shared_ptr<const InputFile>, std::less<>> own_files_;
  std::map<std::string, std::shared_ptr<const InputFile>> external_files_;
};

// The type and dims of a tensor whose elements are not to be read.
Facts FactsOfOpaque(const pb::TensorProto& proto);

// Sets the type and dims, and with SetData the elements too.
void Describe(const Tensor& tensor, pb::TensorProto& proto);
void SetData(const Tensor& tensor, pb::TensorProto& proto);
pb::TensorProto ToProto(const Tensor& tensor);

}  // namespace onnxfold
