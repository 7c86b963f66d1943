#include "rewrite/rounding.h"

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "onnxfold/ops/op_info.h"
#include "onnxfold/target.h"

namespace onnxfold {
namespace {

// Searches the uses downstream of `value`, nearest first, and gives up after `budget` of them.
bool Reaches(const Value* value, int budget, absl::FunctionRef<bool(const Node&)> is_goal,
             absl::FunctionRef<bool(const Use&, const Value& output)> passes_on) {
  absl::flat_hash_set<const Value*> seen;
  std::vector<const Value*> reached = {value};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const Use& use : reached[next]->uses) {
      if (--budget < 0) return false;
      if (is_goal(*use.node)) return true;
      for (const Value* output : use.node->outputs) {
        if (output != nullptr && passes_on(use, *output) && seen.insert(output).second) {
          reached.push_back(output);
        }
      }
    }
  }
  return false;
}

bool Rounds(const Node& node) {
  return node.op == Op::kFloor || node.op == Op::kCeil || node.op == Op::kRound;
}

bool IsStepFunction(const Node& node) {
  const OpInfo* info = InfoOf(node);
  return info != nullptr && info->is_elementwise &&
         (Rounds(node) || node.op == Op::kMod || node.op == Op::kSign ||
          (node.output() != nullptr && !IsFloat(node.output()->type())));
}

}  // namespace

bool MayFeedStepFunction(const Value* value) {
  if (!value->facts.is_data_dependent) return true;  // Arithmetic on a shape ends in an integer.
  return Reaches(value, /*budget=*/24, IsStepFunction, [](const Use& use, const Value& /*output*/) {
    const OpInfo* info = InfoOf(*use.node);
    return info != nullptr && (info->is_elementwise || Contains(info->moved_inputs, use.index));
  });
}

bool MayBeRoundedLater(const Value* value) {
  return Reaches(value, /*budget=*/8192, Rounds,
                 [](const Use& /*use*/, const Value& output) { return IsFloat(output.type()); });
}

bool RunsInLowPrecision(const Model& model) {
  return model.target != nullptr && model.target->low_precision;
}

}  // namespace onnxfold
