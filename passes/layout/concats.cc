// The inputs of a Concat.
#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"
#include "shape/evaluate.h"

namespace onnxfold {
namespace {

// PyTorch lets a tensor of shape [0] into a Concat of any rank.
bool AddsNothing(const Value* input, int64_t axis) {
  if (!input->has_rank()) return false;
  return input->shape() == Shape{0} ||
         (std::ranges::count(input->shape(), 0) > 0 && input->dim(axis) == 0);
}

Outcome DropEmpty(const Node& concat, Patch& patch) {
  const int64_t axis = concat.Int("axis", 0);
  Values kept;
  for (const Value* input : concat.inputs) {
    if (!AddsNothing(input, axis)) kept.push_back(input);
  }
  if (kept.size() == concat.inputs.size()) return NoMatch();
  if (kept.empty()) kept = {*std::ranges::max_element(concat.inputs, {}, &Value::rank)};
  return patch.Replace(concat, kept.size() == 1 ? kept[0] : patch.Clone(concat, kept).output());
}

// Whether `value` is a Concat that only goes into `outer`, along the same axis.
bool IsNestedIn(const Value* value, const Node& outer) {
  const Node* inner = value->ProducedBy(Op::kConcat);
  return inner != nullptr && outer.op == Op::kConcat && OnlyUser(value) == &outer &&
         inner->graph == outer.graph && value->has_rank() && outer.output()->has_rank() &&
         AxisOf(*inner) == AxisOf(outer);
}

// Works from the outermost, so that a long chain is copied once.
Outcome Flatten(const Node& concat, Patch& patch) {
  const Node* user = OnlyUser(concat.output());
  if ((user != nullptr && IsNestedIn(concat.output(), *user)) ||
      std::ranges::none_of(concat.inputs, [&](const Value* x) { return IsNestedIn(x, concat); })) {
    return NoMatch();
  }
  Values inputs;
  Values pending(concat.inputs.rbegin(), concat.inputs.rend());
  while (!pending.empty()) {
    const Value* next = pending.back();
    pending.pop_back();
    if (next->has_one_use() && IsNestedIn(next, *OnlyUser(next))) {
      pending.insert(pending.end(), next->producer->inputs.rbegin(), next->producer->inputs.rend());
    } else {
      inputs.push_back(next);
    }
  }
  return patch.Replace(concat, patch.Clone(concat, inputs).output());
}

bool IsSmallConstant(const Value* value) {
  constexpr int64_t kLargestJoined = 4096;
  return value->is_constant() && value->tensor()->size() <= kLargestJoined;
}

Outcome Join(const Node& concat, Patch& patch) {
  Values inputs;
  for (const auto* next = concat.inputs.begin(); next != concat.inputs.end();) {
    const auto* end = std::find_if_not(next, concat.inputs.end(), IsSmallConstant);
    if (end - next < 2) {
      inputs.push_back(*next++);
      continue;
    }
    const Node& run = patch.Clone(concat, Values(std::exchange(next, end), end));
    const auto joined = Evaluate(patch.model(), run, {&run.output()->facts, 1});
    if (!joined) return NoMatch();
    inputs.push_back(patch.Constant(joined->front()));
  }
  if (inputs.size() == concat.inputs.size()) return NoMatch();
  return patch.Replace(concat, patch.Clone(concat, inputs).output());
}

}  // namespace

Rule DropEmptyConcatInputs() {
  return {"drop-empty-concat-inputs",
          "An input of a Concat that has no extent along the axis goes",
          {Op::kConcat},
          DropEmpty};
}

Rule MergeConcats() {
  return {"merge-concats", "Nested Concats along one axis become one", {Op::kConcat}, Flatten};
}

Rule JoinConstants() {
  return {"join-concat-constants",
          "Small constants side by side in a Concat become one",
          {Op::kConcat},
          Join};
}

}  // namespace onnxfold
