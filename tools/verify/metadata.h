#pragma once

#include <map>
#include <string>
#include <vector>

#include "onnxfold/ir/graph.h"

namespace onnxfold::verify {

// What onnxfold has written into a result about its interface.
struct Metadata {
  struct PaddedAxis {
    int axis = 0;
    std::string count;  // The name of an output.
  };

  std::map<std::string, std::vector<PaddedAxis>> valid_rows;  // By output.
  std::map<std::string, std::vector<int>> pinned_axes;        // By input.

  // `graph` supplies the names that JSON cannot spell, which are those that are not UTF-8.
  static Metadata From(const std::map<std::string, std::string>& entries, const Graph& graph);
};

}  // namespace onnxfold::verify
