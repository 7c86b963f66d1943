// Operands and outputs that make no difference.
#include <algorithm>

#include "ir/removal.h"
#include "onnxfold/rewrite/match.h"
#include "ops/contents.h"
#include "passes/cleanup/cleanup.h"

namespace onnxfold {
namespace {

Outcome Bypass(const Node& dropout, Patch& patch) {
  if (MayBeRandom(dropout) && SplatOf(dropout.input(1)) != 0) {
    return patch.Refuse("it may be in training mode");
  }
  // Before opset 12 runtimes differ on the mask.
  const std::optional<Ints> dims = dropout.input(0)->static_shape();
  if (dropout.IsOutputUsed(1) && dropout.opset >= 12 && dims) {
    patch.Replace(dropout.output(1),
                  patch.Add(Op::kConstantOfShape, {patch.IntList(*dims)},
                            {{"value", Tensor::FromInts(DType::kBool, {1}, {{1}})}}));
  }
  return patch.Replace(dropout, dropout.input(0));
}

Outcome NameTheType(const Node& cast_like, Patch& patch) {
  const DType type = cast_like.input(1)->type();
  if (type == DType::kUndefined) return patch.Refuse("the type to cast to is not known");
  if (type == cast_like.input(0)->type()) return patch.Replace(cast_like, cast_like.input(0));
  return patch.Replace(cast_like,
                       patch.Add(Op::kCast, {cast_like.input(0)},
                                 With(cast_like.attributes, {"to", static_cast<int64_t>(type)})));
}

Outcome DropLastOutput(const Node& node, Patch& patch) {
  const int last = node.output_count() - 1;
  if (last < 1 || node.IsOutputUsed(last)) return NoMatch();
  return patch.Amend([&node, last](Model& model) { RemoveOutput(model, node, last); });
}

// A value that has every element that `value` has, a short way up the graph.
const Value* SourceOfElements(const Value* value) {
  constexpr int kLongestChain = 8;
  for (int i = 0; i < kLongestChain && value->producer != nullptr && !KnownContents(*value); ++i) {
    const OpInfo* info = InfoOf(*value->producer);
    if (info == nullptr || info->moved_inputs != Inputs({0})) break;
    value = value->producer->input(0);
  }
  return value;
}

bool IsAlways(const Value* lengths, Dim length) {
  const Value* source = SourceOfElements(lengths);
  if (const std::optional<std::vector<Dim>> contents = KnownContents(*source)) {
    return std::ranges::count(*contents, length) == std::ssize(*contents);
  }
  return length.is_constant() && SplatOf(source) == static_cast<double>(length.constant());
}

Outcome DropDefaults(const Node& layer, Patch& patch) {
  constexpr int kLengths = 4;
  Values inputs = layer.inputs;
  for (const int state : {5, 6}) {
    if (layer.input(state) != nullptr && SplatOf(SourceOfElements(inputs[state])) == 0) {
      inputs[state] = nullptr;
    }
  }
  if (layer.input(kLengths) != nullptr && inputs[0]->has_rank() &&
      IsAlways(inputs[kLengths], inputs[0]->dim(layer.Flag("layout") ? 1 : 0))) {
    inputs[kLengths] = nullptr;
  }
  return inputs == layer.inputs ? NoMatch() : patch.Replace(layer, patch.Clone(layer, inputs));
}

}  // namespace

Rule RemoveDropout() {
  return {"remove-dropout", "A Dropout that drops nothing goes", {Op::kDropout}, Bypass};
}

Rule CastLikeToCast() {
  return {"castlike-to-cast",
          "A CastLike to a known type becomes a Cast",
          {Op::kCastLike},
          NameTheType};
}

Rule DropUnusedOutputs() {
  return {"drop-unused-outputs",
          "An optional output that nothing reads is no longer computed",
          {Op::kDropout, Op::kGRU, Op::kLSTM, Op::kLayerNormalization, Op::kRNN,
           Op::kSoftmaxCrossEntropyLoss, Op::kUnique},
          DropLastOutput};
}

Rule DropRecurrentDefaults() {
  return {"drop-recurrent-defaults",
          "An LSTM, GRU or RNN loses initial states of zeros, and lengths that are all full",
          {Op::kGRU, Op::kLSTM, Op::kRNN},
          DropDefaults};
}

}  // namespace onnxfold
