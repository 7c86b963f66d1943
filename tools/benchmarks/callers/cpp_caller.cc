// usage: cpp_caller VERB MODEL OPTIONS. One call of the C++ library.
#include <fstream>
#include <iostream>

#include "onnx/onnx_pb.h"
#include "onnxfold/json.h"
#include "onnxfold/onnxfold.h"

namespace {

absl::Status Call(std::string_view verb, const char* path, const char* json) {
  onnxfold::Options options;
  if (absl::Status status = onnxfold::ParseOptions(json, options); !status.ok()) return status;
  if (verb == "optimize") return onnxfold::OptimizeFile(path, "result.onnx", options).status();
  if (verb == "inspect") return onnxfold::AnalyzeFile(path, options).status();
  if (verb == "check") return onnxfold::CheckFile(path, options).status();
  ONNX_NAMESPACE::ModelProto model;
  std::ifstream file(path, std::ios::binary);
  if (!model.ParseFromIstream(&file)) return absl::InvalidArgumentError("not a model");
  return onnxfold::Optimize(model, options).status();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const absl::Status status = Call(argv[1], argv[2], argv[3]);
  std::cerr << status.message();
  return status.ok() ? 0 : 2;
}
