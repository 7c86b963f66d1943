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

std::unique_ptr<Model> Load(pb::ModelProto& proto, TensorReader tensors,
                            const LoadOptions& options) {
  ValidateHeader(proto);
  if (options.inline_functions) InlineFunctions(proto);
  return Import(proto, tensors);
}

// Files that get mistaken for a model.
void RefuseNearMiss(const InputFile& file) {
  if (!file.is_seekable()) return;
  if (file.size() == 0) Fail("the file is empty");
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

}  // namespace

std::unique_ptr<Model> Load(const std::filesystem::path& path, const LoadOptions& options) {
  const auto file = std::make_shared<const InputFile>(path);
  RefuseNearMiss(*file);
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
