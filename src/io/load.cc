#include "io/load.h"

#include "io/calls.h"
#include "io/functions.h"
#include "io/import.h"
#include "io/model_file.h"
#include "io/validate.h"

namespace onnxfold {
namespace {

std::unique_ptr<Model> Load(const std::shared_ptr<const InputFile>& file, DataFolder data_folder,
                            const LoadOptions& options) {
  google::protobuf::Arena arena;
  auto& proto = *pb::ModelProto::default_instance().New(&arena);
  ReadModel(*file, proto);
  TensorReader tensors(file, std::move(data_folder));
  std::unique_ptr<Model> model = Load(proto, tensors, options);
  model->source_file = file;
  return model;
}

}  // namespace

std::unique_ptr<Model> Load(const std::filesystem::path& path, const LoadOptions& options) {
  return Load(OpenSeekable(path),
              options.data_folder.empty() ? DataFolder::Beside(path)
                                          : DataFolder(options.data_folder, path),
              options);
}

std::unique_ptr<Model> LoadBuffer(std::string_view bytes, const LoadOptions& options) {
  return Load(std::make_shared<const InputFile>(InputFile::InMemory{bytes}),
              DataFolder(options.data_folder), options);
}

std::unique_ptr<Model> Load(pb::ModelProto proto, const LoadOptions& options) {
  TensorReader tensors(nullptr, DataFolder(options.data_folder));
  return Load(proto, tensors, options);
}

std::unique_ptr<Model> Load(pb::ModelProto& proto, TensorReader& tensors,
                            const LoadOptions& options) {
  ValidateHeader(proto);
  ValidateNesting(proto);
  ValidateCalls(proto);
  if (options.inline_functions) InlineFunctions(proto);
  return Import(proto, tensors);
}

}  // namespace onnxfold
