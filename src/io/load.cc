#include "io/load.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "io/functions.h"
#include "io/import.h"
#include "io/validate.h"
#include "io/wire_reader.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

// Files that get mistaken for a model.
void RefuseNearMiss(const InputFile& file) {
  if (!file.is_seekable()) return;
  if (file.size() == 0) Fail("the %s is empty", file.memory() ? "model" : "file");
  std::string bytes(std::min<int64_t>(file.size(), 64), '\0');
  file.Read(0, bytes);
  const std::string_view text = absl::StripLeadingAsciiWhitespace(bytes);
  if (bytes.starts_with("version https://git-lfs")) {
    Fail("a Git LFS pointer, not the model: fetch that with git lfs pull");
  }
  if (absl::StartsWithIgnoreCase(text, "<!doctype") || absl::StartsWithIgnoreCase(text, "<html")) {
    Fail("a web page, not the model: the download probably failed");
  }
  if (bytes.starts_with("PK\x03\x04"))
    Fail("a zip archive or a PyTorch checkpoint, not an ONNX model");
  if (bytes.find("ORTM") == 4) Fail("an .ort file, not the ONNX model that it was made from");
}

std::unique_ptr<Model> Load(const std::shared_ptr<const InputFile>& file,
                            std::filesystem::path data_folder, const LoadOptions& options) {
  RefuseNearMiss(*file);
  google::protobuf::Arena arena;
  auto& proto = *pb::ModelProto::default_instance().New(&arena);
  ReadWithoutWeights(*file, proto);
  TensorReader tensors(file, std::move(data_folder));
  std::unique_ptr<Model> model = Load(proto, tensors, options);
  model->source_file = file;
  return model;
}

}  // namespace

std::unique_ptr<Model> Load(const std::filesystem::path& path, const LoadOptions& options) {
  const std::filesystem::path own_folder = path.has_parent_path() ? path.parent_path() : ".";
  return Load(std::make_shared<const InputFile>(path),
              options.data_folder.empty() ? own_folder : options.data_folder, options);
}

std::unique_ptr<Model> LoadBuffer(std::string_view bytes, const LoadOptions& options) {
  return Load(std::make_shared<const InputFile>(InputFile::InMemory{bytes}), options.data_folder,
              options);
}

std::unique_ptr<Model> Load(pb::ModelProto proto, const LoadOptions& options) {
  TensorReader tensors(nullptr, options.data_folder);
  return Load(proto, tensors, options);
}

std::unique_ptr<Model> Load(pb::ModelProto& proto, TensorReader& tensors,
                            const LoadOptions& options) {
  ValidateHeader(proto);
  if (options.inline_functions) InlineFunctions(proto);
  return Import(proto, tensors);
}

}  // namespace onnxfold
