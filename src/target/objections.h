// What a target has against one node. `check` lists these, the engine keeps rules from causing
// them, and passes/legalize mends them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "onnxfold/ir/graph.h"
#include "onnxfold/target.h"

namespace onnxfold {

struct Objection {
  enum class Kind : uint8_t {
    kOperator,
    kBroadcast,
    kType,
    kRank,
    kZeroSize,
    kBeyondInt32,
    kComputedOperand,
    kAttribute,
    kCount,
    kScalarIndices,
    kNegativeIndices,
    kNegativeStep,
    kScanOutputs,
    kForwarding,
    kRowOrder,
    kAbsentThreshold,
    kImplicitBatch,
  };

  Kind kind;
  // Follows the target's name, as in "has no Compress".
  std::string reason;
  // What users can do about it, where that is more than optimizing for the target.
  std::string remedy = {};
  // The target takes the node, and computes something else.
  bool is_silent = false;
  // Worth mending, but the target may well get it right, so it is not reported.
  bool is_advice = false;
};

// Empty if the target takes the node as it is. Data-dependent shapes are left to target/check.h,
// since they concern more than one node.
std::vector<Objection> WhyRefused(const Node& node, const Target& target);

// Why a new node must not stand in for `precedent`: an objection that the old one did not have.
std::optional<std::string> WhyWorse(const Node& node, const Node* precedent, const Target* target);

// False for a null target.
bool Objects(const Target* target, const Node& node, Objection::Kind kind);

// Those that are written as the inputs themselves, with no Identity between.
std::vector<int> ForwardedOutputs(const Graph& graph);

// Reads all of a constant, however large.
bool MayBeNegative(const Value& indices);

// The Gathers and Scatters, whose second input they are.
bool TakesIndices(Op op);

// The type by which a runtime chooses the kernel.
DType KernelType(const Node& node);

}  // namespace onnxfold
