// Lets the IR read the weights of a caller's ModelProto where they are.
#pragma once

#include <memory>

#include "absl/container/flat_hash_map.h"
#include "io/load.h"
#include "io/proto.h"
#include "io/save.h"
#include "io/tensor_proto.h"

namespace onnxfold {

// The proto must outlive the model. Fields that no analysis reads are left out.
std::unique_ptr<Model> LoadForReading(const pb::ModelProto& proto, const LoadOptions& options);

// A proto that is to be replaced by its result. Until Replace returns, it is as it was.
class Lender {
 public:
  explicit Lender(pb::ModelProto& proto) : proto_(&proto) {}

  std::unique_ptr<Model> Load(const LoadOptions& options);
  // The weights that `model` still has from the proto keep their buffers.
  void Replace(const Model& model, const SaveOptions& options);

 private:
  pb::ModelProto CopyWithoutWeights(TensorReader& reader);

  pb::ModelProto* proto_;
  absl::flat_hash_map<std::shared_ptr<const InputFile>, pb::TensorProto*> owners_;
};

}  // namespace onnxfold
