#include "passes/fusion/heads.h"

#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "ops/operands.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

constexpr int kBatch = 0;
constexpr int kHeads = 1;
constexpr int kLength = 2;
constexpr int kSize = 3;
constexpr size_t kLongestChain = 12;

Shape StridesOf(const Value* value) {
  const Shape shape = IfNonempty(value->shape());
  Shape strides(shape.size());
  for (size_t i = 0; i < shape.size(); ++i) strides[i] = Product(std::span(shape).subspan(i + 1));
  return strides;
}

// The view in `target`, along which a step on each axis of the view's value is `steps` elements.
// Each of the four axes has to lie within one axis of the value.
std::optional<HeadView> Moved(const HeadView& view, const Value* target, const Shape& steps) {
  const Shape shape = IfNonempty(view.value->shape());
  const Shape strides = StridesOf(view.value);
  Shape reach(shape.size());  // The last position that the view touches on each axis.
  // What `count` steps of `distance` elements become, if they stay on one axis.
  const auto convert = [&](Dim distance, Dim count) -> std::optional<Dim> {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const std::optional<Dim> step = ExactDiv(distance, strides[axis]);
      if (!step || !ProvablyLess(reach[axis] + *step * count, shape[axis])) continue;
      reach[axis] = reach[axis] + *step * count;
      return *step * steps[axis];
    }
    return std::nullopt;
  };
  HeadView moved = view;
  moved.value = target;
  for (size_t i = 0; i < view.extents.size(); ++i) {
    if (view.extents[i] == 1) continue;
    const std::optional<Dim> stride = convert(view.strides[i], view.extents[i] - 1);
    if (!stride) return std::nullopt;
    moved.strides[i] = *stride;
  }
  const std::optional<Dim> offset = view.offset == 0 ? Dim(0) : convert(view.offset, 1);
  if (!offset) return std::nullopt;
  moved.offset = *offset;
  return moved;
}

std::optional<HeadView> InWhole(const HeadView& view, const Node& node, int axis, Dim start) {
  // After one cut, the view no longer covers its value.
  if (Product(view.extents) != IfNonempty(view.value->size())) return std::nullopt;
  const Value* whole = node.input(0);
  Shape steps = StridesOf(whole);
  const Dim offset = start * steps[axis];
  if (view.value->rank() < whole->rank()) steps.erase(steps.begin() + axis);
  std::optional<HeadView> moved = Moved(view, whole, steps);
  if (moved) moved->offset = offset;
  return moved;
}

std::optional<HeadView> Before(const HeadView& view) {
  const Node* node = view.value->producer;
  if (node == nullptr || node->inputs.empty() || !node->input(0)->has_rank()) return std::nullopt;
  const Value* source = node->input(0);
  if (IsReshaping(node->op)) {
    HeadView same = view;
    same.value = source;
    return same;
  }
  if (node->op == Op::kTranspose) {
    const Shape strides = StridesOf(source);
    Shape steps;
    for (const int axis : PermutationOf(*node)) steps.push_back(strides[axis]);
    return Moved(view, source, steps);
  }
  if (node->op != Op::kSplit && node->op != Op::kGather) return std::nullopt;
  const int axis = source->Axis(node->Int("axis", 0));
  Dim start = 0;
  if (node->op == Op::kGather) {
    int64_t index = 0;
    if (!m::Match(node->input(1), m::ScalarInt(&index)) || index < 0) return std::nullopt;
    start = index;
  }
  for (int i = 0; i < view.value->index; ++i) {
    if (node->output(i) == nullptr) return std::nullopt;
    start = start + node->output(i)->dim(axis);
  }
  return InWhole(view, *node, axis, start);
}

std::optional<HeadView> After(const HeadView& view) {
  const Node* node = OnlyUser(view.value);
  if (node == nullptr || node->graph != view.value->graph || node->input(0) != view.value ||
      node->output() == nullptr || !node->output()->has_rank()) {
    return std::nullopt;
  }
  if (IsReshaping(node->op)) {
    HeadView same = view;
    same.value = node->output();
    return same;
  }
  if (node->op != Op::kTranspose) return std::nullopt;
  const Shape strides = StridesOf(node->output());
  const std::vector<int> permutation = PermutationOf(*node);
  Shape steps(strides.size());
  for (size_t i = 0; i < steps.size(); ++i) steps[permutation[i]] = strides[i];
  return Moved(view, node->output(), steps);
}

bool HasStrides(const HeadView& view, const HeadDims& strides) {
  for (size_t i = 0; i < strides.size(); ++i) {
    if (view.extents[i] != 1 && view.strides[i] != strides[i]) return false;
  }
  return true;
}

// The view's value seen as [batch, length, width] or [length, batch, width], with the heads side by
// side somewhere in each row.
struct TokenLayout {
  Shape shape;
  bool is_length_first;
};

std::optional<TokenLayout> TokenLayoutOf(const HeadView& view) {
  const auto& [batch, heads, length, size] = view.extents;
  const std::optional<Dim> width = ExactDiv(IfNonempty(view.value->size()), batch * length);
  if (!width || !width->is_constant() || !view.offset.is_constant() ||
      !ProvablyLessEqual(view.offset + heads * size, *width)) {
    return std::nullopt;
  }
  if (HasStrides(view, {length * *width, size, *width, 1})) {
    return TokenLayout{{batch, length, *width}, false};
  }
  if (HasStrides(view, {*width, size, batch * *width, 1})) {
    return TokenLayout{{length, batch, *width}, true};
  }
  return std::nullopt;
}

// Null if that would take a computed target.
const Value* Reshaped(const Value* x, const Shape& shape, const HeadView& view, Builder& builder) {
  if (IfNonempty(x->shape()) == shape) return x;
  return ReshapeTo(builder, x, shape, view.extents[kBatch] * view.extents[kLength]);
}

const Value* SwapTokenAxes(const Value* x, bool swaps, Builder& builder) {
  return swaps ? builder.Transpose(x, {1, 0, 2}) : x;
}

std::optional<Converted> TokensIn(const HeadView& view, Builder& builder) {
  const std::optional<TokenLayout> layout = TokenLayoutOf(view);
  const Value* rows = layout ? Reshaped(view.value, layout->shape, view, builder) : nullptr;
  if (rows == nullptr) return std::nullopt;
  const int64_t start = view.offset.constant();
  const int64_t end = start + (view.extents[kHeads] * view.extents[kSize]).constant();
  const Value* tokens =
      builder.Slice(SwapTokenAxes(rows, layout->is_length_first, builder), {2, start, end});
  // A Slice takes the place of the cut that was passed, and a whole's Transpose is shared.
  return Converted{tokens,
                   view.nodes_passed - (rows != view.value ? 1 : 0) -
                       (layout->is_length_first && end - start == layout->shape[2] ? 1 : 0)};
}

}  // namespace

Dim IfNonempty(Dim dim) {
  return Substitute(dim, [](const Atom& atom) -> std::optional<Dim> {
    return atom.kind == Atom::Kind::kNonzeroOr ? std::optional(IfNonempty(atom.lhs)) : std::nullopt;
  });
}

Shape IfNonempty(const Shape& shape) {
  Shape result;
  for (const Dim dim : shape) result.push_back(IfNonempty(dim));
  return result;
}

const Value* ExtentOf(const Value* tensor, int axis, Builder& builder) {
  return builder.Add(Op::kShape, {tensor}, {{"start", axis}, {"end", axis + 1}});
}

HeadView HeadView::Dense(const Value* value, const HeadDims& extents) {
  const auto& [batch, heads, length, size] = extents;
  return {value, extents, {heads * length * size, length * size, size, 1}};
}

HeadView HeadView::Transposed(const Value* value, const HeadDims& extents) {
  HeadView view = Dense(value, extents);
  view.strides[kLength] = 1;
  view.strides[kSize] = extents[kLength];
  return view;
}

bool HeadView::IsDense() const {
  return Product(extents) == IfNonempty(value->size()) &&
         HasStrides(*this, Dense(value, extents).strides);
}

std::vector<HeadView> SourcesOf(const HeadView& view) {
  std::vector<HeadView> sources = {view};
  bool is_private = true;
  while (sources.size() < kLongestChain) {
    std::optional<HeadView> source = Before(sources.back());
    if (!source) break;
    is_private = is_private && sources.back().value->has_one_use();
    const Op op = sources.back().value->producer->op;
    if (is_private && op != Op::kSplit && op != Op::kGather) ++source->nodes_passed;
    sources.push_back(*source);
  }
  return sources;
}

std::optional<Converted> AsTokens(const HeadView& view, Builder& builder) {
  std::optional<Converted> best;
  for (const HeadView& source : SourcesOf(view)) {
    const std::optional<Converted> tokens = TokensIn(source, builder);
    if (tokens && (!best || tokens->gain > best->gain)) best = tokens;
  }
  return best;
}

std::optional<std::pair<const Value*, Converted>> FromTokens(const HeadView& view,
                                                             const Value* tokens,
                                                             Builder& builder) {
  std::optional<std::pair<const Value*, Converted>> best;
  std::optional<HeadView> later = view;
  for (int passed = 0; later && passed < int{kLongestChain}; later = After(*later), ++passed) {
    const std::optional<TokenLayout> layout = TokenLayoutOf(*later);
    if (!layout) continue;
    const Value* rows = SwapTokenAxes(tokens, layout->is_length_first, builder);
    const Value* result = Reshaped(rows, IfNonempty(later->value->shape()), view, builder);
    const int gain = passed - (rows != tokens ? 1 : 0) - (result != rows ? 1 : 0);
    if (result != nullptr && (!best || gain >= best->second.gain)) {
      best = {later->value, {result, gain}};
    }
  }
  return best;
}

}  // namespace onnxfold
