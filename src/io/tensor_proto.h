// Between TensorProto and Tensor.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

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
  explicit TensorReader(std::shared_ptr<const InputFile> model_file);

  // Checks the size of the data without reading it. Leaves in `proto` what Tensor does not model.
  Tensor Take(pb::TensorProto& proto);
  // Moves external data into `proto`, for a tensor that is passed through as it is.
  void Inline(pb::TensorProto& proto);

  // Those opened so far.
  std::vector<std::shared_ptr<const InputFile>> ExternalFiles() const;

 private:
  FileRange Locate(const DataReference& reference, const std::string& name, int64_t size);

  std::shared_ptr<const InputFile> model_file_;
  std::map<std::string, std::shared_ptr<const InputFile>> external_files_;
};

// Sets the type and dims, and with SetData the elements too.
void Describe(const Tensor& tensor, pb::TensorProto& proto);
void SetData(const Tensor& tensor, pb::TensorProto& proto);
pb::TensorProto ToProto(const Tensor& tensor);

}  // namespace onnxfold
