#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace onnxfold {

struct Options {
  // Pins the shapes of inputs, by name.
  std::map<std::string, std::vector<int64_t>> input_shapes;
  // Pins named dimensions, wherever they appear.
  std::map<std::string, int64_t> dims;

  // Leaves no data-dependent shape: such extents are padded to a bound, counted and masked.
  bool make_static = false;
  // Bounds the data-dependent extents of the values whose names match a glob. With this the result
  // has the output "onnxfold_overflow".
  std::map<std::string, int64_t> max_rows;

  // Fills Report::explanation.
  bool explain = false;
};

}  // namespace onnxfold
