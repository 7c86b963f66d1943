#include "passes/layout/commute.h"

#include <numeric>
#include <ranges>

#include "onnxfold/rewrite/match.h"
#include "passes/layout/pieces.h"
#include "passes/shapes/targets.h"
#include "rewrite/rounding.h"

namespace onnxfold {
namespace {

bool IsReduction(const Node& node) {
  return node.op == Op::kArgMax || node.op == Op::kArgMin ||
         (node.op != Op::kOther && node.type.starts_with("Reduce"));
}

bool IsSoftmax(const Node& node) { return node.op == Op::kSoftmax || node.op == Op::kLogSoftmax; }

// The permutation that orders axes as their keys are ordered, and otherwise as they are.
Permutation Ranks(const std::vector<int>& keys) {
  Permutation sorted(keys.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::stable_sort(sorted, {}, [&](int axis) { return keys[axis]; });
  return Inverse(sorted);
}

Permutation WithoutAxes(Permutation permutation, const std::vector<int>& ascending) {
  for (const int axis : std::views::reverse(ascending)) {
    permutation.erase(permutation.begin() + axis);
  }
  return Ranks(permutation);
}

// A reshaping turns groups of axes into groups with as many elements. It commutes if the Transpose
// moves each group as a whole.
std::optional<Permutation> AfterReshaping(const Shape& from, const Permutation& before,
                                          const Shape& to) {
  if (std::ranges::count(from, 0) > 0) return std::nullopt;
  std::vector<int> units;
  Shape extents;
  for (int axis = 0; axis < std::ssize(from); ++axis) {
    if (from[axis] == 1) {
      units.push_back(axis);
    } else {
      extents.push_back(from[axis]);
    }
  }
  const Permutation places = WithoutAxes(before, units);
  std::vector<int> keys;
  size_t next = 0;
  Dim elements = 1;
  for (const Dim extent : to) {
    const bool opens_group = elements == 1 && extent != 1;
    if (opens_group && next == places.size()) return std::nullopt;
    keys.push_back(opens_group ? places[next] : keys.empty() ? -1 : keys.back());
    elements = elements * extent;
    Dim taken = 1;
    for (size_t i = next;
         i < places.size() && places[i] - places[next] == static_cast<int>(i - next); ++i) {
      taken = taken * extents[i];
      if (taken != elements) continue;
      next = i + 1;
      elements = 1;
      break;
    }
  }
  if (next != places.size() || elements != 1) return std::nullopt;
  return Ranks(keys);
}

// Runtimes run a Softmax along another axis by transposing, and a mean along the last one may be
// part of a normalization that is yet to be fused.
bool NeedsLastAxis(const Node& node) {
  return IsSoftmax(node) || (node.op == Op::kReduceMean && node.opset >= 17);
}

std::optional<Permutation> AfterReduction(const Node& node, const Permutation& before) {
  const std::vector<int> axes = ReducedAxes(node);
  const int last = static_cast<int>(before.size()) - 1;
  if (axes.empty() || (NeedsLastAxis(node) && axes == std::vector{last} && before[last] != last)) {
    return std::nullopt;
  }
  const bool rounds = IsFloat(node.output()->type()) && node.op != Op::kReduceMax &&
                      node.op != Op::kReduceMin;  // Along another axis it sums in another order.
  if (rounds && MayBeRoundedLater(node.output())) return std::nullopt;
  return node.Flag("keepdims", true) ? before : WithoutAxes(before, axes);
}

// Whether the node treats alike all the axes that move, so that it can stay as it is.
bool IgnoresMovedAxes(const Node& node, const Permutation& before, DimPool& dims) {
  const OpInfo* info = InfoOf(node);
  if (info == nullptr || info->shape_operands != 0 || node.output_count() != 1 ||
      IsQuantization(node) || node.output()->rank() != std::ssize(before) || MayBeRandom(node)) {
    return false;
  }
  const std::optional<Signature> signature = SignatureOf(node, dims);
  if (!signature) return false;
  for (int axis = 0; axis < std::ssize(before); ++axis) {
    if (before[axis] == axis) continue;
    const int link = signature->LinkOf({0, axis});
    if (signature->OutputAxisOf(link) != axis || !signature->links()[link].is_independent() ||
        signature->links()[link].ports.size() != 1) {
      return false;
    }
  }
  return true;
}

bool HasConstant(const Node& node, int input) {
  return node.input(input) == nullptr || node.input(input)->tensor() != nullptr;
}

// An axis stays negative if it was, since ONNX Runtime reduces an empty tensor differently then.
int64_t SourceAxis(int64_t axis, const Permutation& before) {
  const int rank = static_cast<int>(before.size());
  return before[NormalizeAxis(axis, rank)] - (axis < 0 ? rank : 0);
}

const Value* SourceAxes(Builder& builder, Ints axes, const Permutation& before) {
  for (int64_t& axis : axes) axis = SourceAxis(axis, before);
  return builder.IntList(axes);
}

const Node& CloneOnSourceAxes(Builder& builder, const Node& node, Values inputs,
                              const Permutation& before) {
  Attributes attributes = node.attributes;
  if (node.op == Op::kConcat || node.op == Op::kSplit || node.op == Op::kGather ||
      node.op == Op::kCompress || node.op == Op::kArgMax || node.op == Op::kArgMin ||
      (IsSoftmax(node) && node.opset >= 13)) {
    const int64_t axis = node.Int("axis", IsSoftmax(node) ? -1 : 0);
    attributes = With(attributes, {"axis", SourceAxis(axis, before)});
  } else if (IsReduction(node) && node.input(1) != nullptr) {
    inputs[1] = SourceAxes(builder, *inputs[1]->ints(), before);
  } else if (node.op == Op::kSlice) {
    Ints axes(inputs[1]->size().constant());
    std::iota(axes.begin(), axes.end(), 0);
    inputs.resize(std::max<size_t>(inputs.size(), 4));
    inputs[3] = SourceAxes(builder, inputs[3] != nullptr ? *inputs[3]->ints() : axes, before);
  } else if (node.op == Op::kPad) {
    const std::vector<Padding> padding = Permuted(PaddingOf(node, builder.dims()), Inverse(before));
    inputs = {inputs[0], builder.IntList(PadsOperand(padding)), node.input(2)};
  }
  return builder.Clone(node, std::move(inputs), std::move(attributes));
}

}  // namespace

bool IsFusedIntoMatMul(const Permutation& permutation, const Value* result) {
  const Node* user = OnlyUser(result);
  if (user == nullptr || user->op != Op::kMatMul || permutation.size() < 2) return false;
  Permutation undone = permutation;
  std::swap(undone.end()[-1], undone.end()[-2]);
  return IsIdentity(undone);
}

bool SharesLayout(const Node& node, int input) {
  return input == 0 || node.op == Op::kConcat || IsElementwise(node);
}

std::optional<Permutation> PermutationAfter(const Node& node, const Permutation& before,
                                            DimPool& dims) {
  if (node.output() == nullptr || !node.output()->has_rank()) return std::nullopt;
  const auto unchanged_if = [&](bool condition) {
    return condition ? std::optional(before) : std::nullopt;
  };
  if (IsElementwise(node)) return unchanged_if(node.output()->rank() == std::ssize(before));
  if (IsReshaping(node.op)) {
    return AfterReshaping(node.input(0)->shape(), before, node.output()->shape());
  }
  if (IsReduction(node) || (IsSoftmax(node) && node.opset >= 13)) {
    return HasConstant(node, 1) ? AfterReduction(node, before) : std::nullopt;
  }
  switch (node.op) {
    case Op::kConcat:
    case Op::kSplit:
      return before;
    case Op::kCompress:  // Without an axis it flattens.
      return unchanged_if(node.Find<int64_t>("axis") != nullptr);
    case Op::kSlice:
      return unchanged_if(HasConstant(node, 3));
    case Op::kPad:
      return unchanged_if(HasConstant(node, 1));
    case Op::kGather:
      if (node.input(1)->rank() == 0) return WithoutAxes(before, {AxisOf(node)});
      return unchanged_if(node.input(1)->rank() == 1);
    case Op::kTranspose:
      return std::nullopt;
    default:
      return unchanged_if(IgnoresMovedAxes(node, before, dims));
  }
}

Values ApplyUntransposed(Builder& builder, const Node& node, Values inputs,
                         const Permutation& before) {
  if (!IsReshaping(node.op)) {
    return CloneOnSourceAxes(builder, node, std::move(inputs), before).outputs;
  }
  const Permutation after = *PermutationAfter(node, before, builder.dims());
  const Value* reshaped = ReshapeTo(
      builder, inputs[0], Permuted(node.output()->shape(), Inverse(after)), NonzeroProductOf(node));
  Require(reshaped != nullptr);
  return {reshaped};
}

}  // namespace onnxfold
