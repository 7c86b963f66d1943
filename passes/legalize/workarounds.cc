#include "passes/legalize/workarounds.h"

#include <algorithm>

#include "ops/operands.h"
#include "target/objections.h"

namespace onnxfold {
namespace {

Outcome CutOneByOne(const Node& split, Patch& patch) {
  if (!Objects(patch.model().target, split, Objection::Kind::kOperator)) return NoMatch();
  const std::optional<Ints> sizes = ConstantDims(SplitSizes(split, patch.dims()));
  if (!sizes) return patch.Refuse("the sizes of the pieces are not constant");
  int64_t start = 0;
  for (int i = 0; i < split.output_count(); ++i) {
    const int64_t end = start + sizes->at(i);
    patch.Replace(split.output(i), patch.Slice(split.input(0), {AxisOf(split), start, end}));
    start = end;
  }
  return Outcome::kProposed;
}

Outcome SpellOutShape(const Node& node, Patch& patch) {
  if (!Objects(patch.model().target, node, Objection::Kind::kOperator)) return NoMatch();
  const std::optional<Ints> dims = node.output()->static_shape();
  if (!dims || ElementCount(*dims) == 0) return patch.Refuse("its shape is not fixed, or is empty");
  return patch.Replace(node, patch.Reshape(node.input(0), *dims));
}

Outcome Expand(const Node& node, Patch& patch) {
  if (!Objects(patch.model().target, node, Objection::Kind::kBroadcast)) return NoMatch();
  const Value& output = *node.output();
  const std::optional<Ints> dims = output.static_shape();
  const auto is_full = [&](const Value* x) { return x->shape() == output.shape(); };
  Values operands = node.inputs;
  // Where the dims are not fixed, expanding one operand by all the others gives them.
  const auto full = std::ranges::find_if(operands, is_full);
  if (full == operands.end() && !dims) {
    for (const Value* other : std::span(node.inputs).subspan(1)) {
      if (is_full(operands[0])) break;
      operands[0] = patch.Add(Op::kExpand, {operands[0], patch.Add(Op::kShape, {other})});
    }
  }
  const Value* widest = full != operands.end() ? *full : operands[0];
  const Value* shape = dims ? patch.IntList(*dims) : patch.Add(Op::kShape, {widest});
  for (const Value*& operand : operands) {
    if (!is_full(operand)) operand = patch.Add(Op::kExpand, {operand, shape});
  }
  Require(std::ranges::all_of(operands, is_full));
  return patch.Replace(node, patch.Clone(node, operands));
}

// The writer puts an Identity between an input and an output of another name.
Outcome RenameForwarded(const Node& node, Patch& patch) {
  if (!Objects(patch.model().target, node, Objection::Kind::kForwarding)) return NoMatch();
  return patch.Amend([&body = node.Body("body")](Model& model) {
    for (const int i : ForwardedOutputs(body)) model.Edit(body).outputs[i].name += "_out";
  });
}

}  // namespace

Rule CopyForwardedInputs() {
  return {"copy-forwarded-inputs",
          "For a target that needs it, an Identity where a body returns one of its inputs",
          {Op::kLoop, Op::kScan},
          RenameForwarded};
}

Rule SplitToSlices() {
  return {"split-to-slices",
          "For a target that lacks or avoids Split, one Slice for each piece",
          {Op::kSplit},
          CutOneByOne};
}

Rule ReshapingToReshape() {
  return {"reshaping-to-reshape",
          "For a target that lacks or avoids Flatten, Squeeze or Unsqueeze, a Reshape",
          {Op::kFlatten, Op::kSqueeze, Op::kUnsqueeze},
          SpellOutShape};
}

Rule ExpandOperands() {
  return {"expand-operands",
          "Operands get one shape where the target broadcasts them wrongly",
          {},
          Expand};
}

}  // namespace onnxfold
