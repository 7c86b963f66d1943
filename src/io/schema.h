// What libonnx knows about operators, in terms of the IR.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onnxfold/ir/model.h"

namespace onnxfold {

// The highest opset of the default domain.
int NewestOpset();

// The lowest opset, from the model's on, at which ONNX defines the operator for its operands'
// types and has all its attributes. Nothing if there is none.
std::optional<int> OpsetNeededFor(const Node& node);

// Whether leaving the attribute out would mean the same.
bool IsDefault(const Model& model, const Node& node, const Attribute& attribute);

// What ONNX's own inference says about one output. A dim that it cannot work out is absent.
struct InferredType {
  DType type = DType::kUndefined;
  std::optional<std::vector<std::optional<Dim>>> dims;
  std::string container_type;
};

enum class Inferring : uint8_t { kTypesOnly, kTypesAndShapes };

// One for each output, or none if ONNX cannot tell. Not for nodes with subgraphs.
std::vector<InferredType> InferWithOnnx(const Model& model, const Node& node, Inferring what);

}  // namespace onnxfold
