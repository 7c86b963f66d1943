// Nodes that make something from tensors without elements. Whatever only passes such tensors on
// dies with them.
#include <algorithm>

#include "ops/operands.h"
#include "passes/legalize/legalize.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

bool IsEmpty(const Value* x) { return x != nullptr && x->size() == 0; }

// From opset 13 they can be omitted. Before, a region has to be there even where it is not read.
Values WithoutEmptyOperands(Mending& m) {
  Values inputs = m.node.inputs;
  if (m.b.opset() >= 13) {
    std::replace_if(inputs.begin() + 1, inputs.end(), IsEmpty, nullptr);
  } else if (IsEmpty(inputs[1])) {
    const int64_t rank = m.in()->rank();
    Ints whole(2 * rank, 1);
    std::fill_n(whole.begin(), rank, 0);
    inputs[1] = m.b.Constant(Tensor::FromInts(inputs[1]->type(), {2 * rank}, whole));
  }
  return m.b.Clone(m.node, inputs).outputs;
}

Values WithoutEmptyPieces(Mending& m) {
  const std::vector<Dim> sizes = SplitSizes(m.node, m.b.dims());
  std::vector<Dim> kept = sizes;
  std::erase(kept, 0);
  Require(!kept.empty());
  const Values pieces = kept.size() == 1
                            ? Values{m.in()}
                            : m.b.AddNode(Op::kSplit, {m.in(), m.List(kept)},
                                          {{"axis", AxisOf(m.node)}}, static_cast<int>(kept.size()))
                                  .outputs;
  Values results;
  size_t next = 0;
  for (const Dim size : sizes) results.push_back(size == 0 ? nullptr : pieces[next++]);
  return results;
}

Values AsUnchangedData(Mending& m) {
  Require(IsEmpty(m.in(2)));
  return {m.in()};
}

Values AsPadding(Mending& m) {
  Require(IsEmpty(m.in()) && m.node.String("mode", "constant") == "constant");
  const Value* filler = m.node.input(2) != nullptr ? m.in(2) : m.Number(0);
  return {m.Expanded(m.b.Cast(m.Reshaped(filler, {}), m.in()->type()), m.out_shape())};
}

Values AsNeutralValues(Mending& m) {
  const std::optional<Signature> signature = SignatureOf(m.node, m.b.dims());
  Require(signature.has_value());
  const auto link = std::ranges::find_if(signature->links(), [](const Link& candidate) {
    return candidate.role == Link::Role::kCombine && candidate.dim == 0;
  });
  Require(link != signature->links().end());
  const DType type = m.in()->type();
  // Runtimes differ on the extremes of no integers.
  Require(IsFloat(type) || link->neutral == Neutral::kZero || link->neutral == Neutral::kOne);
  return {m.Expanded(NeutralScalar(m.b, type, link->neutral), m.out_shape())};
}

}  // namespace

Legalization AvoidEmptyTensors() {
  return {"avoid-empty-tensors",
          "For a target, a node does without its empty operands and results",
          {Objection::Kind::kZeroSize},
          {{{Op::kResize}, WithoutEmptyOperands},
           {{Op::kSplit}, WithoutEmptyPieces},
           {{Op::kScatter, Op::kScatterElements, Op::kScatterND}, AsUnchangedData},
           {{Op::kPad}, AsPadding},
           {{Op::kMatMul, Op::kReduceL1, Op::kReduceL2, Op::kReduceMax, Op::kReduceMin,
             Op::kReduceProd, Op::kReduceSum, Op::kReduceSumSquare},
            AsNeutralValues}}};
}

}  // namespace onnxfold
