// What an Attention can do by itself to its operands: share heads, append to a cache, and split
// tokens into heads.
#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "passes/fusion/fusion.h"
#include "passes/fusion/heads.h"

namespace onnxfold {
namespace {

bool HasHeadsAxis(const Node& attention) {
  return std::all_of(
      attention.inputs.begin(), attention.inputs.begin() + 3,
      [](const Value* operand) { return operand->has_rank() && operand->rank() == 4; });
}

bool HasNoCache(const Node& attention) {
  return attention.output_count() == 1 && attention.input(4) == nullptr &&
         attention.input(6) == nullptr;
}

HeadDims DimsOf(const Value* operand) {
  const Shape shape = IfNonempty(operand->shape());
  return {shape[0], shape[1], shape[2], shape[3]};
}

// The [batch, groups, length, size] value of which `operand` repeats each head in place, or null.
const Value* Unrepeated(const Value* operand, Patch& patch) {
  const Value* repeated = nullptr;
  const Value* single = nullptr;
  const auto repeat =
      m::AnyOf(m::Op(Op::kExpand, m::Any(&single)), m::Op(Op::kTile, m::Any(&single)));
  if (!m::Match(operand, m::Op(Op::kReshape, m::Capture(&repeated, repeat))) ||
      single->rank() != 5 || repeated->rank() != 5) {
    return nullptr;
  }
  const auto [batch, heads, length, size] = DimsOf(operand);
  const Dim groups = single->dim(1);
  const Dim copies = repeated->dim(2);
  if (groups * copies != heads ||
      IfNonempty(single->shape()) != Shape{batch, groups, 1, length, size} ||
      IfNonempty(repeated->shape()) != Shape{batch, groups, copies, length, size}) {
    return nullptr;
  }
  return patch.Squeeze(single, {2});
}

Outcome ShareHeads(const Node& attention, Patch& patch) {
  if (!HasHeadsAxis(attention) || !HasNoCache(attention)) return NoMatch();
  Values inputs = attention.inputs;
  for (const int i : {1, 2}) {
    inputs[i] = Unrepeated(inputs[i], patch);
    if (inputs[i] == nullptr) return NoMatch();
  }
  if (MayDifferByHead(attention.input(3))) {
    return patch.Refuse("ONNX Runtime rejects a mask for each head where heads share keys");
  }
  if (inputs[1]->dim(1) != inputs[2]->dim(1)) {
    return patch.Refuse("the keys and the values have different numbers of heads");
  }
  return patch.Replace(
      attention, patch.Clone(attention, inputs, Without(attention.attributes, "kv_num_heads")));
}

const Node* AppendingOf(const Value* operand, const Node& attention) {
  const Node* concat = operand->ProducedBy(Op::kConcat);
  const bool appends = concat != nullptr && concat->graph == attention.graph &&
                       concat->input_count() == 2 && operand->Axis(concat->Int("axis", 0)) == 2;
  return appends ? concat : nullptr;
}

Outcome AppendToCache(const Node& attention, Patch& patch) {
  if (!HasHeadsAxis(attention) || !HasNoCache(attention) || attention.Flag("is_causal")) {
    return NoMatch();
  }
  const Node* keys = AppendingOf(attention.input(1), attention);
  const Node* values = AppendingOf(attention.input(2), attention);
  if (keys == nullptr || values == nullptr || keys == values) return NoMatch();
  // Attention would reject it if no new key came, and may if the two pasts differ.
  const Dim added = IfNonempty(keys->input(1)->dim(2));
  if (added != IfNonempty(values->input(1)->dim(2)) ||
      (added != IfNonempty(attention.input(0)->dim(2)) && added.range().Contains(0))) {
    return patch.Refuse("the new keys and values may differ in length, or be empty");
  }
  const auto is_apart = [&](const Use& use) {
    return use.node->op == Op::kReturn ||
           (use.node == &attention && use.index != 0 && use.index != 3);
  };
  if (!std::ranges::all_of(keys->output()->uses, is_apart) ||
      !std::ranges::all_of(values->output()->uses, is_apart)) {
    return patch.Refuse("other nodes read the cache");
  }
  const Node& cached = patch.AddNode(Op::kAttention,
                                     {attention.input(0), keys->input(1), values->input(1),
                                      attention.input(3), keys->input(0), values->input(0)},
                                     attention.attributes, 3);
  patch.Replace(keys->output(), cached.output(1));
  patch.Replace(values->output(), cached.output(2));
  return patch.Replace(attention, cached.output());
}

// An operand that does not come from tokens takes a Transpose and a Reshape to become them.
Converted ToTokens(const Value* operand, Patch& patch) {
  const HeadDims dims = DimsOf(operand);
  if (const auto tokens = AsTokens(HeadView::Dense(operand, dims), patch)) return *tokens;
  const Value* moved = patch.Transpose(operand, {0, 2, 1, 3});
  return {patch.Reshape(moved, {0, 0, (dims[1] * dims[3]).constant()}), -2};
}

Outcome SplitHeads(const Node& attention, Patch& patch) {
  if (!HasHeadsAxis(attention) || attention.output()->type() != DType::kFloat) return NoMatch();
  const int64_t heads = attention.input(0)->dim(1).constant();
  Values inputs = attention.inputs;
  int gain = 0;
  for (const int i : {0, 1, 2}) {
    const Converted tokens = ToTokens(inputs[i], patch);
    inputs[i] = tokens.value;
    gain += tokens.gain;
  }
  const Attributes attributes = With(With(attention.attributes, {"q_num_heads", heads}),
                                     {"kv_num_heads", attention.input(1)->dim(1).constant()});
  const Node& fused = patch.Clone(attention, inputs, attributes);
  const Value* output = attention.output();
  auto result = FromTokens(HeadView::Dense(output, DimsOf(output)), fused.output(), patch);
  if (!result) {
    const Value* split = patch.Reshape(fused.output(), {0, 0, heads, output->dim(3).constant()});
    result = {output, {patch.Transpose(split, {0, 2, 1, 3}), -2}};
  }
  if (gain + result->second.gain <= 0) return patch.Refuse("taking tokens would save no node");
  for (int i = 1; i < attention.output_count(); ++i)
    patch.Replace(attention.output(i), fused.output(i));
  return patch.Replace(result->first, result->second.value);
}

}  // namespace

Rules AttentionOperandRules() {
  return {
      {"share-attention-heads",
       "Keys and values that are repeated for each group of queries go to Attention unrepeated",
       {Op::kAttention},
       ShareHeads},
      {"absorb-attention-cache",
       "The Concats of past and new keys and values go into the Attention that reads them",
       {Op::kAttention},
       AppendToCache},
      {"absorb-attention-heads",
       "The Reshapes and Transposes that split and merge heads go into the Attention between them",
       {Op::kAttention},
       SplitHeads},
  };
}

}  // namespace onnxfold
