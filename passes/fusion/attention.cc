// Softmax(scale * Q K^T + mask) V, as an Attention.
#include <algorithm>
#include <cmath>

#include "onnxfold/rewrite/match.h"
#include "ops/operands.h"
#include "passes/algebra/constant_step.h"
#include "passes/fusion/fusion.h"
#include "passes/fusion/heads.h"

namespace onnxfold {
namespace {

constexpr int kMostScoreSteps = 8;

struct Parts {
  const Value* q = nullptr;
  const Value* keys = nullptr;  // Transposed.
  const Value* v = nullptr;
  std::vector<const Node*> mask_adds;
  Values masks;
  double scale = 1;
  bool is_reshaped = false;
};

const Value* Unscaled(const Value* value, double& scale) {
  while (const std::optional<Scaled> scaled =
             value->has_one_use() ? ScalingOf(value) : std::nullopt) {
    scale *= scaled->factor;
    value = scaled->x;
  }
  return value;
}

bool KeepsMatrices(const Node& reshape) {
  const Value* a = reshape.input(0);
  const Value* b = reshape.output();
  return a->has_rank() && b->has_rank() && a->rank() >= 2 && b->rank() >= 2 &&
         IfNonempty(a->dim(-1)) == IfNonempty(b->dim(-1)) &&
         IfNonempty(a->dim(-2)) == IfNonempty(b->dim(-2));
}

// Walks from the input of the Softmax back to the first product.
std::optional<Parts> MatchScores(const Value* scores, Parts parts, int steps) {
  const Node* node = scores->producer;
  if (node == nullptr || !scores->has_one_use() || steps == 0 ||
      node->graph != OnlyUser(scores)->graph) {
    return std::nullopt;
  }
  if (node->op == Op::kMatMul) {
    parts.q = Unscaled(node->input(0), parts.scale);
    parts.keys = Unscaled(node->input(1), parts.scale);
    return parts;
  }
  if (const std::optional<Scaled> scaled = ScalingOf(scores)) {
    parts.scale *= scaled->factor;
    return MatchScores(scaled->x, parts, steps - 1);
  }
  if (IsReshaping(node->op) && KeepsMatrices(*node)) {
    parts.is_reshaped = true;
    return MatchScores(node->input(0), parts, steps - 1);
  }
  if (node->op != Op::kAdd || parts.scale != 1) return std::nullopt;
  for (const int i : {0, 1}) {
    Parts masked = parts;
    masked.mask_adds.push_back(node);
    masked.masks.push_back(node->input(1 - i));
    if (auto found = MatchScores(node->input(i), masked, steps - 1)) return found;
  }
  return std::nullopt;
}

// Whether the mask cannot widen the scores, and is added along the axes that Attention has. Along
// the keys the original would fail if it did widen them.
bool Fits(const Value* mask, const Node& add, const Shape& scores) {
  const Shape dims = IfNonempty(mask->shape());
  const Shape seen = IfNonempty(add.input(add.input(0) == mask ? 1 : 0)->shape());
  if (dims.size() > seen.size()) return false;
  const bool has_leading = dims.size() > 2 && Product(std::span(dims).first(dims.size() - 2)) != 1;
  if (dims.size() > scores.size() ||
      (has_leading && (seen.size() != scores.size() ||
                       !std::equal(seen.begin(), seen.end() - 2, scores.begin())))) {
    return false;
  }
  for (size_t i = 2; i <= dims.size(); ++i) {
    const Dim from = dims[dims.size() - i];
    const Dim to = scores[scores.size() - i];
    if (from != 1 && !ProvablyLessEqual(from, to) && to.range().Contains(1)) return false;
  }
  return true;
}

// ONNX Runtime misreads a mask that is broadcast along the queries or the keys.
const Value* BuildMask(const Parts& parts, const Shape& scores, Patch& patch) {
  if (parts.masks.empty()) return nullptr;
  const Value* mask = parts.masks.back();
  for (int i = static_cast<int>(parts.masks.size()) - 2; i >= 0; --i) {
    mask = patch.Add(Op::kAdd, {mask, parts.masks[i]});
  }
  const auto has = [&](int axis) {
    return mask->rank() >= 2 && IfNonempty(mask->dim(axis)) == scores[scores.size() + axis];
  };
  if (has(-2) && has(-1)) return mask;
  const Value* queries =
      has(-2) ? patch.IntList({1}) : ExtentOf(parts.q, parts.q->rank() - 2, patch);
  const Value* keys = has(-1) ? patch.IntList({1}) : ExtentOf(parts.v, parts.v->rank() - 2, patch);
  return patch.Add(Op::kExpand, {mask, patch.Concat({queries, keys}, 0)});
}

const Value* Untransposed(const Value* keys, const HeadDims& extents, Patch& patch) {
  Shape shape = IfNonempty(keys->shape());
  std::swap(shape[shape.size() - 1], shape[shape.size() - 2]);
  for (const HeadView& source : SourcesOf(HeadView::Transposed(keys, extents))) {
    if (source.IsDense() && IfNonempty(source.value->shape()) == shape) return source.value;
  }
  return patch.Transpose(keys, keys->rank() == 4 ? std::vector{0, 1, 3, 2} : std::vector{0, 2, 1});
}

bool MasksFit(const Parts& parts, const Shape& scores) {
  for (size_t i = 0; i < parts.masks.size(); ++i) {
    if (!Fits(parts.masks[i], *parts.mask_adds[i], scores)) return false;
  }
  return true;
}

Attributes TokenAttributes(const Parts& parts, int64_t heads) {
  return {
      {"q_num_heads", heads}, {"kv_num_heads", heads}, {"scale", static_cast<float>(parts.scale)}};
}

// The operands are [batch * heads, length, size]. If they all come from tokens with this many
// heads, the moves between the two forms go as well.
Outcome FuseFlatHeads(const Node& root, const Parts& parts, int64_t heads, Patch& patch) {
  const Shape q = IfNonempty(parts.q->shape());
  const Shape v = IfNonempty(parts.v->shape());
  const std::optional<Dim> batch = ExactDiv(q[0], heads);
  if (!batch) return NoMatch();
  const Shape scores = {*batch, heads, q[1], v[1]};
  if (!MasksFit(parts, scores)) return NoMatch();
  const std::array views = {HeadView::Dense(parts.q, {*batch, heads, q[1], q[2]}),
                            HeadView::Transposed(parts.keys, {*batch, heads, v[1], q[2]}),
                            HeadView::Dense(parts.v, {*batch, heads, v[1], v[2]})};
  Values inputs;
  for (const HeadView& view : views) {
    const std::optional<Converted> tokens = AsTokens(view, patch);
    if (!tokens) return NoMatch();
    inputs.push_back(tokens->value);
  }
  inputs.push_back(BuildMask(parts, scores, patch));
  const Value* tokens = patch.Add(Op::kAttention, inputs, TokenAttributes(parts, heads));
  const auto result =
      FromTokens(HeadView::Dense(root.output(), {*batch, heads, q[1], v[2]}), tokens, patch);
  return result ? patch.Replace(result->first, result->second.value) : NoMatch();
}

// The number of heads shows in the width of some value that the queries were moved from.
Outcome FuseRank3(const Node& root, const Parts& parts, Patch& patch) {
  const Shape q = IfNonempty(parts.q->shape());
  const Shape v = IfNonempty(parts.v->shape());
  const Value* moved = parts.q;
  for (int i = 0; i < kMostScoreSteps && moved->producer != nullptr; ++i) {
    if (!IsReshaping(moved->producer->op) && moved->producer->op != Op::kTranspose) break;
    moved = moved->producer->input(0);
    const std::optional<Dim> heads =
        moved->rank() > 0 ? ExactDiv(moved->dim(-1), q[2]) : std::nullopt;
    if (!heads || !heads->is_constant() || heads->constant() <= 1) continue;
    const Outcome outcome = FuseFlatHeads(root, parts, heads->constant(), patch);
    if (outcome != NoMatch()) return outcome;
  }
  const Shape scores = {q[0], q[1], v[1]};
  if (!MasksFit(parts, scores)) return patch.Refuse("the mask may widen the scores");
  const Value* mask = BuildMask(parts, scores, patch);
  if (mask != nullptr && mask->rank() == 3) mask = patch.Unsqueeze(mask, {1});
  const Value* k = Untransposed(parts.keys, {q[0], 1, v[1], q[2]}, patch);
  return patch.Replace(
      root, patch.Add(Op::kAttention, {parts.q, k, parts.v, mask}, TokenAttributes(parts, 1)));
}

Outcome FuseRank4(const Node& root, const Parts& parts, Patch& patch) {
  const Shape q = IfNonempty(parts.q->shape());
  const Shape v = IfNonempty(parts.v->shape());
  const Shape scores = {q[0], q[1], q[2], v[2]};
  if (!MasksFit(parts, scores)) return patch.Refuse("the mask may widen the scores");
  if (v[1] != q[1] && std::ranges::any_of(parts.masks, MayDifferByHead)) {
    return patch.Refuse("ONNX Runtime rejects a mask for each head where heads share keys");
  }
  const Value* k = Untransposed(parts.keys, {v[0], v[1], v[2], q[3]}, patch);
  return patch.Replace(
      root, patch.Add(Op::kAttention, {parts.q, k, parts.v, BuildMask(parts, scores, patch)},
                      {{"scale", static_cast<float>(parts.scale)}}));
}

// MatMul broadcasts, while Attention only shares a head of keys and values among queries.
bool OperandsAgree(const Parts& parts, const Value* weights) {
  const Shape q = IfNonempty(parts.q->shape());
  const Shape k = IfNonempty(parts.keys->shape());
  const Shape v = IfNonempty(parts.v->shape());
  const size_t rank = q.size();
  if ((rank != 3 && rank != 4) || k.size() != rank || v.size() != rank ||
      weights->rank() != std::ssize(q)) {
    return false;
  }
  // Scores that were reshaped must be back in their own shape. Those of rank 3 cannot but be.
  if (parts.is_reshaped && rank == 4 && IfNonempty(weights->dim(1)) != q[1]) return false;
  return q[0] == k[0] && q[0] == v[0] && k[rank - 1] == v[rank - 2] && q[rank - 1].is_constant() &&
         q[rank - 1] != 0 && v[rank - 1].is_constant() && v[rank - 1] != 0 &&
         (rank == 3 || (k[1] == v[1] && (k[1] == q[1] || k[1] == 1)));
}

Outcome Fuse(const Node& root, Patch& patch) {
  const Value* weights = root.input(0);
  const Node* softmax = weights->ProducedBy(Op::kSoftmax);
  if (softmax == nullptr || softmax->graph != root.graph ||
      ReducedAxes(*softmax) != std::vector{weights->rank() - 1}) {
    return NoMatch();
  }
  const std::optional<Parts> parts =
      MatchScores(softmax->input(0), {.v = root.input(1)}, kMostScoreSteps);
  if (!parts) return NoMatch();
  if (patch.opset() < 23) return RefuseBelow(23, Op::kAttention, patch);
  if (!weights->has_one_use()) return patch.Refuse("the attention weights have other uses");
  if (weights->type() != DType::kFloat) {
    return patch.Refuse("ONNX Runtime's Attention is slow or wrong for any type but float");
  }
  if (!(parts->scale > 0) || !std::isnormal(static_cast<float>(parts->scale))) {
    return patch.Refuse("the scale is not a positive float");
  }
  if (!OperandsAgree(*parts, weights)) {
    return patch.Refuse("the queries, keys and values may differ in batch, heads or length");
  }
  if (HasDataDependentShape(*parts->q) || HasDataDependentShape(*parts->v) ||
      parts->q->size() == 0 || parts->v->size() == 0) {
    return patch.Refuse("the data may leave an operand empty, which Attention rejects");
  }
  return weights->rank() == 4 ? FuseRank4(root, *parts, patch) : FuseRank3(root, *parts, patch);
}

}  // namespace

Rule FuseAttention() {
  return {"fuse-attention",
          "Softmax(scale * Q K^T + mask) V of floats becomes an Attention, from opset 23. That "
          "rejects an empty batch or sequence",
          {Op::kMatMul},
          Fuse};
}

}  // namespace onnxfold
