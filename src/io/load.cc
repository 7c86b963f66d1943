#include "io/load.h"

#include "io/functions.h"
#include "io/import.h"
#include "io/validate.h"
#include "io/wire_reader.h"

namespace onnxfold {
namespace {

std::unique_ptr<Model> Load(pb::ModelProto& proto, TensorReader tensors,
                            const LoadOptions& options) {
  ValidateHeader(proto);
  if (options.inline_functions) InlineFunctions(proto);
  return Import(proto, tensors);
}

}  // namespace

std::unique_ptr<Model> Load(const std::filesystem::path& path, const LoadOptions& options) {
  const auto file = std::make_shared<const InputFile>(path);
  google::protobuf::Arena arena;
  auto& proto = *google::protobuf::Arena::Create<pb::ModelProto>(&arena);
  ReadWithoutWeights(*file, proto);
  std::unique_ptr<Model> model = Load(proto, TensorReader(file), options);
  model->source_file = file;
  return model;
}

std::unique_ptr<Model> Load(pb::ModelProto proto, const LoadOptions& options) {
  return Load(proto, TensorReader(), options);
}

}  // namespace onnxfold
