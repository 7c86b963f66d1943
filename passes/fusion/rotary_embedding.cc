// x * cos + rotate(x) * sin, as a RotaryEmbedding. `rotate` takes pairs of elements (a, b) along
// the last axis to (-b, a). The two of a pair are half the axis apart, or else neighbours.
#include <algorithm>
#include <numeric>

#include "onnxfold/rewrite/match.h"
#include "ops/operands.h"
#include "ops/strided.h"
#include "passes/algebra/broadcasting.h"
#include "passes/fusion/fusion.h"
#include "passes/fusion/heads.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

enum class Pairing : uint8_t { kHalves, kNeighbours };

// Elements start, start + step, ... of the last axis of `whole`.
struct Span {
  const Value* whole;
  Dim start;
  int64_t step;
  Dim length;

  friend bool operator==(const Span&, const Span&) = default;
};

Span SpanOf(const Value* value, DimPool& dims) {
  const Span all{value, 0, 1, value->dim(-1)};
  const Node* node = value->producer;
  Span part = all;
  if (node != nullptr && node->op == Op::kSlice) {
    const std::vector<SlicedAxis> axes = SlicedAxes(*node, dims);
    if (axes.size() != 1 || axes[0].axis != value->rank() - 1 || !axes[0].range) return all;
    part.start = axes[0].range->start;
    part.step = axes[0].range->step;
  } else if (node != nullptr && node->op == Op::kSplit) {
    if (value->Axis(node->Int("axis", 0)) != value->rank() - 1) return all;
    const std::vector<Dim> sizes = SplitSizes(*node, dims);
    part.start = std::accumulate(sizes.begin(), sizes.begin() + value->index, Dim(0));
  } else {
    return all;
  }
  const Span outer = SpanOf(node->input(0), dims);
  return {outer.whole, outer.start + part.start * outer.step, part.step * outer.step, part.length};
}

std::optional<Pairing> PairingOf(const Value* rotated, const Value* x, DimPool& dims) {
  const Node* concat = nullptr;
  const Value* a = nullptr;
  const Value* b = nullptr;
  const auto halves = m::Op(Op::kConcat, &concat, m::Op(Op::kNeg, m::Any(&b)), m::Any(&a));
  const auto column = [](auto piece) {
    return m::AnyOf(m::Op(Op::kUnsqueeze, piece), m::Op(Op::kReshape, piece));
  };
  const auto neighbours = m::Op(Op::kReshape, m::Op(Op::kConcat, &concat,
                                                    m::AnyOf(column(m::Op(Op::kNeg, m::Any(&b))),
                                                             m::Op(Op::kNeg, column(m::Any(&b)))),
                                                    column(m::Any(&a))));
  if (!m::Match(rotated, m::AnyOf(halves, neighbours)) || concat->input_count() != 2 ||
      !HaveSameShape(rotated, x) || x->rank() != 4 ||
      concat->output()->Axis(concat->Int("axis", 0)) != concat->output()->rank() - 1) {
    return std::nullopt;
  }
  const auto [whole, start, step, length] = SpanOf(x, dims);
  const int64_t half = length.constant() / 2;
  if (half == 0 || length != 2 * half) return std::nullopt;
  const std::pair pieces(SpanOf(a, dims), SpanOf(b, dims));
  if (concat->output() == rotated) {
    const std::pair expected(Span{whole, start, step, half},
                             Span{whole, start + half * step, step, half});
    return pieces == expected ? std::optional(Pairing::kHalves) : std::nullopt;
  }
  const std::pair expected(Span{whole, start, 2 * step, half},
                           Span{whole, start + step, 2 * step, half});
  return pieces == expected && concat->output()->dim(-1) == 2 ? std::optional(Pairing::kNeighbours)
                                                              : std::nullopt;
}

const Value* HalveConstant(const Tensor& table, Pairing pairing, Builder& builder) {
  const bool is_halves = pairing == Pairing::kHalves;
  View view = View::Dense(table.dims());
  view.dims.back() /= 2;
  view.strides.back() = is_halves ? 1 : 2;
  const Tensor first = Read(table, view);
  view.offset = is_halves ? view.dims.back() : 1;
  return first == Read(table, view) ? builder.Constant(first) : nullptr;
}

// The operator takes one angle for each pair. This rebuilds `table` with its last axis halved, or
// is null unless the two of each pair provably have the same factor.
const Value* Halve(const Value* table, Pairing pairing, Builder& builder, int steps = 10) {
  if (table->is_constant()) return HalveConstant(*table->tensor(), pairing, builder);
  const Node* node = table->producer;
  if (node == nullptr || steps == 0 || node->output_count() != 1) return nullptr;
  const int last = table->rank() - 1;
  if (node->op == Op::kConcat && table->Axis(node->Int("axis", 0)) == last) {
    const bool repeats = node->input_count() == 2 && node->input(0) == node->input(1);
    return repeats && pairing == Pairing::kHalves ? node->input(0) : nullptr;
  }
  const std::optional<Signature> signature = SignatureOf(*node, builder.dims());
  if (!signature || !signature->output(0).axes || MayBeRandom(*node)) return nullptr;
  const int link = signature->output(0).axes->back().link;
  if (link == Axis::kUnlinked || !signature->links()[link].is_independent()) return nullptr;
  Values inputs = node->inputs;
  for (const auto& [input, axis] : signature->links()[link].ports) {
    if (inputs[input]->dim(axis) == 1) continue;
    if (inputs[input]->Axis(axis) != inputs[input]->rank() - 1) return nullptr;
    inputs[input] = Halve(inputs[input], pairing, builder, steps - 1);
    if (inputs[input] == nullptr) return nullptr;
  }
  Shape shape = table->shape();
  shape.back() = shape.back().constant() / 2;
  if (IsReshaping(node->op)) return ReshapeTo(builder, inputs[0], shape);
  if (node->op == Op::kExpand) return nullptr;  // Its target names the whole extent.
  const Value* halved = builder.Clone(*node, inputs).output();
  return halved->has_rank() && halved->dim(-1) == shape.back() ? halved : nullptr;
}

// As [batch, length, size / 2]. `heads` is the axis of x along which the table repeats.
const Value* BuildCache(const Value* table, const Value* x, int heads, Pairing pairing,
                        Patch& patch) {
  const Value* cache = table->dim(-1) == x->dim(-1) ? Halve(table, pairing, patch) : nullptr;
  if (cache == nullptr) return nullptr;
  if (const int axis = heads - 4 + cache->rank(); axis >= 0) cache = patch.Squeeze(cache, {axis});
  const int length = 3 - heads;
  if (cache->rank() == 3 && cache->dim(0) == x->dim(0) && cache->dim(1) == x->dim(length)) {
    return cache;
  }
  const Value* target =
      patch.Concat({ExtentOf(x, 0, patch), ExtentOf(x, length, patch), patch.IntList({1})}, 0);
  return patch.Add(Op::kExpand, {cache, target});
}

bool RepeatsAlong(const Value* table, int axis) {
  return table->rank() < 4 - axis || table->dim(axis - 4) == 1;
}

// Works on the tokens that the heads were split from where it can, so that Attention finds the
// split and takes it in.
const Value* Rotate(const Value* x, int heads, Values caches, Attributes attributes, Patch& patch) {
  const auto rotate = [&](const Value* input) {
    return patch.Add(Op::kRotaryEmbedding, {input, caches[0], caches[1]}, attributes);
  };
  const Node* transpose = heads == 1 ? x->ProducedBy(Op::kTranspose) : nullptr;
  if (heads == 1 &&
      (transpose == nullptr || PermutationOf(*transpose) != std::vector{0, 2, 1, 3} ||
       transpose->input(0)->ProducedBy(Op::kReshape) == nullptr || !x->dim(1).is_constant())) {
    return rotate(x);
  }
  const Value* split = heads == 1 ? transpose->input(0) : x;
  const int64_t count = split->dim(2).constant();
  const int64_t size = split->dim(3).constant();
  attributes.push_back({"num_heads", count});
  const Value* tokens = rotate(patch.Reshape(split, {0, 0, count * size}));
  const Value* result = patch.Reshape(tokens, {0, 0, count, size});
  return heads == 1 ? patch.Transpose(result, {0, 2, 1, 3}) : result;
}

Outcome FuseWith(const Node& add, const Value* x, const Value* rotated, Values tables,
                 Patch& patch) {
  const std::optional<Pairing> pairing = PairingOf(rotated, x, patch.dims());
  if (!pairing) return NoMatch();
  if (patch.opset() < 23) return RefuseBelow(23, Op::kRotaryEmbedding, patch);
  const int heads = RepeatsAlong(tables[0], 1) && RepeatsAlong(tables[1], 1) ? 1 : 2;
  for (const Value*& table : tables) {
    if (!BroadcastsInto(table, x) || !RepeatsAlong(table, heads) || table->rank() == 0) {
      return patch.Refuse("the angles may widen the input, or differ between heads");
    }
    table = BuildCache(table, x, heads, *pairing, patch);
    if (table == nullptr)
      return patch.Refuse("the two elements of a pair may have different angles");
  }
  Attributes attributes;
  if (pairing == Pairing::kNeighbours) attributes.push_back({"interleaved", int64_t{1}});
  return patch.Replace(add, Rotate(x, heads, tables, attributes, patch));
}

Outcome Fuse(const Node& add, Patch& patch) {
  const std::array terms = {add.input(0)->ProducedBy(Op::kMul), add.input(1)->ProducedBy(Op::kMul)};
  if (std::ranges::count(terms, nullptr) > 0 || !IsFloat(add.output()->type())) return NoMatch();
  for (const int plain : {0, 1}) {
    for (const int i : {0, 1}) {
      for (const int j : {0, 1}) {
        const Node& a = *terms[plain];
        const Node& b = *terms[1 - plain];
        const Outcome outcome =
            FuseWith(add, a.input(i), b.input(j), {a.input(1 - i), b.input(1 - j)}, patch);
        if (outcome != NoMatch()) return outcome;
      }
    }
  }
  return NoMatch();
}

}  // namespace

Rule FuseRotaryEmbedding() {
  return {"fuse-rotary-embedding",
          "x * cos + rotate(x) * sin, over halves or over neighbours, becomes a RotaryEmbedding, "
          "from opset 23",
          {Op::kAdd},
          Fuse};
}

}  // namespace onnxfold
