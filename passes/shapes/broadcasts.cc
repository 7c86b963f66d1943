// Expansions in front of operators that broadcast by themselves.
#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "passes/shapes/expansion.h"
#include "passes/shapes/shapes.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

// A runtime that broadcasts makes one call for each run of elements that it can walk straight.
constexpr int64_t kShortestFastRun = 8;

// Each operand is tried on a copy of the node, which for a very wide Sum would take quadratic time.
constexpr int kMostOperands = 64;

bool IsElementwise(const Node& node) {
  const OpInfo* info = InfoOf(node);
  return info != nullptr && info->is_elementwise && node.output()->has_rank() &&
         node.input_count() <= kMostOperands;
}

// Whether any operand may be smaller than the result.
bool Broadcasts(const Node& node) {
  if (node.op == Op::kMatMul || node.op == Op::kExpand) return node.output()->has_rank();
  return node.input_count() > 1 && node.op != Op::kClip && node.op != Op::kPRelu &&
         node.opset >= 8 && IsElementwise(node);
}

// What `value` repeats, or merely gives leading axes of extent 1. Null if nothing.
const Value* Unbroadcast(const Value* value, Patch& patch) {
  if (const std::optional<Expansion> expansion = ExpansionOf(value, patch))
    return expansion->source;
  const Node* reshaping = ReshapingOf(value);
  if (reshaping == nullptr || !value->has_rank() || !value->has_one_use()) return nullptr;
  const Value* source = reshaping->input(0);
  Shape padded = source->shape();
  padded.insert(padded.begin(), std::max(value->rank() - source->rank(), 0), 1);
  return padded == value->shape() ? source : nullptr;
}

// MatMul broadcasts all but two axes, and in ONNX Runtime not from 1 to 0.
bool SuitsMatMul(const Value& source, const Value& expanded) {
  if (source.rank() < 2) return false;
  for (int from_end = 1; from_end <= expanded.rank(); ++from_end) {
    const Dim extent = expanded.dim(-from_end);
    if (extent == (from_end <= source.rank() ? source.dim(-from_end) : 1)) continue;
    if (from_end <= 2 || extent.range().Contains(0)) return false;
  }
  return true;
}

bool HasShortRuns(const Value& source, const Value& expanded) {
  if (source.size() == 1) return false;
  const bool repeats_last = source.dim(-1) != expanded.dim(-1);
  Dim run = 1;
  for (int from_end = 1; from_end <= expanded.rank(); ++from_end) {
    const Dim extent = expanded.dim(-from_end);
    const bool repeats = from_end > source.rank() || source.dim(-from_end) != extent;
    if (repeats != repeats_last && extent != 1) break;
    run = run * extent;
  }
  return run.range().hi < kShortestFastRun;
}

Outcome Drop(const Node& node, Patch& patch) {
  if (!Broadcasts(node)) return NoMatch();
  Outcome outcome = NoMatch();
  for (int i = 0; i < (node.op == Op::kExpand ? 1 : node.input_count()); ++i) {
    const Value* operand = node.input(i);
    const Value* source = Unbroadcast(operand, patch);
    if (source == nullptr || (node.op == Op::kMatMul && !SuitsMatMul(*source, *operand))) continue;
    if (!operand->has_one_use() && HasShortRuns(*source, *operand)) {
      outcome = patch.Refuse("broadcasting such short rows for each user would be slower");
      continue;
    }
    Values inputs = node.inputs;
    inputs[i] = source;
    const Node& direct = patch.Clone(node, inputs);
    if (HaveSameShape(direct.output(), node.output())) return patch.Replace(node, direct);
  }
  return outcome;
}

// Whether the expansion has no other user, or one that will get its shape through `node` anyway.
bool CanTakeAlong(const Value* expanded, const Node& node) {
  const Node* next = OnlyUser(node.output());
  return expanded->uses.size() <= 2 && std::ranges::all_of(expanded->uses, [&](const Use& use) {
           return use.node == &node ||
                  (use.node == next && IsElementwise(*next) && Broadcasts(*next));
         });
}

Outcome Sink(const Node& node, Patch& patch) {
  for (int i = 0; i < node.input_count(); ++i) {
    const Value* operand = node.input(i);
    const bool is_expanded = operand != nullptr && (operand->ProducedBy(Op::kExpand) != nullptr ||
                                                    operand->ProducedBy(Op::kConstantOfShape));
    if (!is_expanded || !IsElementwise(node) || !HaveSameShape(operand, node.output())) continue;
    const std::optional<Expansion> expansion = ExpansionOf(operand, patch);
    if (!expansion ||
        (node.input_count() > 1 && !Broadcasts(node) && (node.op != Op::kClip || i > 0))) {
      continue;
    }
    const std::optional<Signature> signature = SignatureOf(node, patch.dims());
    if (!signature || !signature->guards().empty()) {
      return patch.Refuse("it could fail on elements that an empty expansion drops");
    }
    Values inputs = node.inputs;
    std::ranges::replace(inputs, operand, expansion->source);
    const Value* small = patch.Clone(node, inputs).output();
    if (HaveSameShape(small, node.output())) continue;
    if (small->tensor() == nullptr && !CanTakeAlong(operand, node)) continue;
    return patch.Replace(node, Expand(patch, {small, expansion->target}));
  }
  return NoMatch();
}

}  // namespace

Rule DropBroadcast() {
  return {"drop-broadcast",
          "An Expand or ConstantOfShape in front of an operator that broadcasts anyway goes",
          {},
          Drop};
}

Rule SinkBroadcast() {
  return {"sink-broadcast",
          "Elementwise work on an Expand or ConstantOfShape is done before the tensor grows",
          {},
          Sink};
}

}  // namespace onnxfold
