// What each operator means. An operator without an entry gets its types and shapes from ONNX's own
// inference, and is otherwise opaque.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onnxfold/ir/graph.h"
#include "onnxfold/ops/signature.h"

#pragma GCC visibility push(default)
namespace onnxfold {

// A node applied to constants. Inference has already given the outputs their types and shapes.
struct Call {
  const Node& node;
  std::span<const Tensor* const> inputs;
  std::span<const Facts> outputs;
  DimPool& pool;

  bool has(size_t i) const { return i < inputs.size() && inputs[i] != nullptr; }
  const Tensor& in(size_t i) const;
  DType type(size_t output = 0) const { return outputs[output].type; }
  Ints dims(size_t output = 0) const;
};

// Both may throw Undecidable: a kernel for a type that it lacks, or where a runtime would fail.
using Description = void (*)(Signature&);
using Kernel = std::vector<Tensor> (*)(const Call&);

// A set of input positions. The last bit stands for all later ones.
using InputSet = uint8_t;
inline constexpr InputSet kAllInputs = 0xFF;
constexpr InputSet Inputs(std::initializer_list<int> positions) {
  unsigned set = 0;
  for (const int position : positions) set |= 1U << position;
  return static_cast<InputSet>(set);
}
constexpr bool Contains(InputSet set, int position) {
  return ((set >> (position < 7 ? position : 7)) & 1) != 0;
}

struct OpInfo {
  std::string_view type;
  Description describe;
  Kernel kernel = nullptr;
  // Inputs whose elements are only moved, never looked at. Then the kernel moves expressions too.
  InputSet moved_inputs = 0;
  // Inputs whose contents decide the shape of an output.
  InputSet shape_operands = 0;
  // Each output element depends only on the input elements that broadcast to its place.
  bool is_elementwise = false;
  bool is_commutative = false;
  std::string_view domain = {};
  // Of `domain`, for a model that does not import it until a rule adds the operator.
  int domain_version = 1;
};

// Null if there is no entry.
const OpInfo* InfoOf(const Node& node);

// Nothing if there is no entry, or it cannot tell for these inputs.
std::optional<Signature> SignatureOf(const Node& node, DimPool& dims);

// Whether the operator changes only the dims, and not the order of the elements.
inline bool IsReshaping(Op op) {
  return op == Op::kReshape || op == Op::kFlatten || op == Op::kSqueeze || op == Op::kUnsqueeze ||
         op == Op::kIdentity;
}

// Whether two runs of the node may differ. Looks into subgraphs, and doubts what it does not know.
bool MayBeRandom(const Node& node);

}  // namespace onnxfold
#pragma GCC visibility pop
