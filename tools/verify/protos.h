// The verifier's only use of protobuf.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "onnxfold/ir/graph.h"
#include "tools/runtime/datum.h"

namespace onnxfold::verify {

struct Header {
  std::map<std::string, std::string> metadata;
  bool is_text = false;
  bool has_overloads = false;  // Of local functions.
};
Header ReadHeader(const std::filesystem::path& model);

// As in a test_data_set_N folder. Only the declared type tells a tensor's file from a sequence's.
Datum ParseDatum(const std::string& bytes, const Declaration& declaration);
std::string SerializeDatum(const Datum& datum, const std::string& name,
                           const Declaration& declaration);
// Every kind of file has one, but only a tensor's is read. Empty if it has none.
std::string NameInFile(const std::string& bytes);

// A small sequence, map or optional of this type, whose tensors come from `make`.
Datum MakeContainer(const std::string& container_type,
                    absl::FunctionRef<Tensor(DType, const Ints&)> make);

}  // namespace onnxfold::verify
