#include "passes/cleanup/fold_memory.h"

#include <algorithm>

#include "io/model_limits.h"
#include "onnxfold/ops/op_info.h"

namespace onnxfold {
namespace {

// An operand and its result are in memory together.
constexpr int64_t kLargestDeferred = int64_t{100} << 20;
// A kernel may widen its operands to double.
constexpr int64_t kLargestComputed = int64_t{8} << 20;
constexpr int64_t kMostKept = int64_t{48} << 20;
// Not counted, so that the arithmetic on shapes always folds.
constexpr int64_t kNegligible = 4096;

bool IsHuge(const Model& model) { return model.constant_bytes() > kLargestProto; }

int64_t OperandBytes(const Node& node) {
  int64_t bytes = 0;
  for (const Value* input : node.inputs)
    bytes += input != nullptr ? input->tensor()->byte_size() : 0;
  return bytes;
}

}  // namespace

bool FoldMemory::AllowsDeferring(const Model& model, const Node& node) {
  return !IsHuge(model) || OperandBytes(node) <= kLargestDeferred;
}

bool FoldMemory::Claim(const Model& model, const Node& node, int64_t result_bytes) {
  const int64_t bytes = std::max(OperandBytes(node), result_bytes);
  // A reshaping reads nothing.
  if (!IsHuge(model) || IsReshaping(node.op) || bytes <= kNegligible) return true;
  if (bytes > kLargestComputed || claimed_ + result_bytes > kMostKept) return false;
  claimed_ += result_bytes;
  return true;
}

}  // namespace onnxfold
