// The windows of convolutions and pools.
#pragma once

#include <string_view>
#include <vector>

#include "onnxfold/ir/graph.h"

namespace onnxfold {

// The window along one axis.
struct Sliding {
  Dim span;  // From its first element to its last.
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t after;
  bool pads_itself;  // By as much as gives one result for each stride.

  // How far the window can move, which is negative if it does not fit.
  Dim Travel(Dim extent) const { return extent + before + after - span; }
  // Padding that depends on the extent moves the windows when something is appended.
  bool is_anchored() const { return !pads_itself || stride == 1; }
};

// One for each spatial axis.
std::vector<Sliding> WindowOf(const Node& node);

// An attribute that has this length, if it is there.
Ints ListOfLength(const Node& node, std::string_view name, size_t length, int64_t fallback);

}  // namespace onnxfold
