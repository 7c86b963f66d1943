// usage: c_caller VERB MODEL OPTIONS. One call of the shared C library.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

#include "onnxfold/c_api.h"

namespace {

onnxfold_status Call(std::string_view verb, const char* path, const onnxfold_options* options,
                     onnxfold_result** result) {
  if (verb == "optimize") return onnxfold_optimize_file(path, "result.onnx", options, result);
  if (verb == "inspect") return onnxfold_inspect_file(path, options, result);
  if (verb == "check") return onnxfold_check_file(path, options, result);
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return onnxfold_optimize_bytes(bytes.data(), bytes.size(), options, result);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return ONNXFOLD_BAD_INPUT;
  const onnxfold_options options{.size = sizeof(onnxfold_options), .json = argv[3]};
  onnxfold_result* result = nullptr;
  const onnxfold_status status = Call(argv[1], argv[2], &options, &result);
  std::cerr << onnxfold_message(result);
  onnxfold_free(result);
  return status;
}
