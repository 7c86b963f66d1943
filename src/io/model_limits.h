// What a model may ask for. docs/files.md states each of these.
#pragma once

#include <cstdint>
#include <limits>

namespace onnxfold {

// Protobuf's own limit on one message.
inline constexpr int64_t kLargestProto = std::numeric_limits<int>::max();

// Protobuf's parsers stop at messages 100 deep. A subgraph takes three levels and its shapes five,
// and the static lowering may add a Loop.
inline constexpr int kDeepestMessage = 100;
inline constexpr int kDeepestSubgraph = 30;

// NumPy's limit. Work on axes is often quadratic in their number.
inline constexpr int kLargestRank = 64;

// What inlining may add. Far above any real model, and far below what nested calls multiply up to.
inline constexpr int64_t kMostInlinedNodes = 1'000'000;
inline constexpr int64_t kMostInlinedBytes = int64_t{1} << 30;

}  // namespace onnxfold
