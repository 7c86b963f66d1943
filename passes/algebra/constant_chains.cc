// Two steps of arithmetic with constants, as one.
#include <algorithm>
#include <cmath>

#include "ops/strided.h"
#include "passes/algebra/algebra.h"
#include "passes/algebra/constant_step.h"
#include "passes/algebra/reassociation.h"

namespace onnxfold {
namespace {

constexpr int64_t kLargestConstant = int64_t{1} << 16;

// The constants of both steps, broadcast to the dims of the larger.
struct Pair {
  Ints dims;
  std::vector<double> first;
  std::vector<double> second;
};

bool Covers(const Ints& large, const Ints& small) {
  return small.size() <= large.size() &&
         std::equal(small.rbegin(), small.rend(), large.rbegin(),
                    [](int64_t from, int64_t to) { return from == 1 || from == to; });
}

std::optional<Pair> PairUp(const Tensor& first, const Tensor& second) {
  const Tensor& large = Covers(first.dims(), second.dims()) ? first : second;
  if (!Covers(large.dims(), first.dims()) || large.size() > kLargestConstant) return std::nullopt;
  const auto spread = [&](const Tensor& tensor) {
    return Read(tensor, View::Broadcast(tensor.dims(), large.dims())).ToDoubles();
  };
  return Pair{large.dims(), spread(first), spread(second)};
}

bool IsPowerOfTwo(double number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5;
}

// So near to 1 that no plausible operand overflows or underflows in one grouping alone.
bool IsTameFactor(double factor) {
  return std::abs(factor) >= 0x1p-24 && std::abs(factor) <= 0x1p24;
}

const Value* Combined(const Pair& pair, DType type, Patch& patch) {
  return patch.Constant(Tensor::FromDoubles(type, pair.dims, pair.first));
}

Outcome MergeFactors(const ConstantStep& inner, const ConstantStep& outer, Pair pair,
                     Patch& patch) {
  const DType type = inner.x->type();
  const bool is_mixed = inner.inverts_constant() != outer.inverts_constant();
  if (!IsFloat(type) && (inner.inverts_constant() || outer.inverts_constant())) return NoMatch();
  // Next to a power of two, keeping the other step's operator keeps every bit of the result.
  const bool first_is_exact = std::ranges::all_of(pair.first, IsPowerOfTwo);
  const bool is_exact = first_is_exact || std::ranges::all_of(pair.second, IsPowerOfTwo);
  if (IsFloat(type) && !is_exact && MayFeedStepFunction(outer.node->output())) {
    return RefuseForLastDigit(patch);
  }
  for (size_t i = 0; i < pair.first.size(); ++i) {
    const double kept = first_is_exact ? pair.second[i] : pair.first[i];
    const double other = first_is_exact ? pair.first[i] : pair.second[i];
    pair.first[i] = is_mixed ? kept / other : kept * other;
    if (!IsTameFactor(kept) || !IsTameFactor(other) || !IsTameFactor(pair.first[i])) {
      return patch.Refuse("a factor is so large or small that the grouping matters");
    }
  }
  const Op op = (first_is_exact ? outer : inner).node->op;
  return patch.Replace(*outer.node, patch.Add(op, {inner.x, Combined(pair, type, patch)}));
}

Outcome MergeAddends(const ConstantStep& inner, const ConstantStep& outer, Pair pair,
                     Patch& patch) {
  const DType type = inner.x->type();
  if (IsFloat(type) && MayFeedStepFunction(outer.node->output())) {
    return RefuseForLastDigit(patch);
  }
  for (size_t i = 0; i < pair.first.size(); ++i) {
    const double first =
        inner.inverts_constant() != outer.negates_x() ? -pair.first[i] : pair.first[i];
    const double second = outer.inverts_constant() ? -pair.second[i] : pair.second[i];
    const bool is_harmless =
        IsFloat(type) ? AddsHarmlessly(first, second) : std::abs(first) + std::abs(second) < 0x1p53;
    if (!is_harmless) return patch.Refuse("one addend would swamp or cancel the other");
    pair.first[i] = first + second;
  }
  const Value* sum = Combined(pair, type, patch);
  return patch.Replace(*outer.node, inner.negates_x() != outer.negates_x()
                                        ? patch.Add(Op::kSub, {sum, inner.x})
                                        : patch.Add(Op::kAdd, {inner.x, sum}));
}

Outcome MergeConstantSteps(const Node& node, Patch& patch) {
  const std::optional<ConstantStep> outer = ConstantStepOf(&node);
  if (!outer || !outer->x->has_one_use()) return NoMatch();
  const std::optional<ConstantStep> inner = ConstantStepOf(outer->x->producer);
  if (!inner || inner->is_scaling() != outer->is_scaling()) return NoMatch();
  const DType type = inner->x->type();
  // Other rules rebuild the arithmetic on shapes.
  if (!IsNumeric(type) || node.output()->facts.contents) return NoMatch();
  if (IsFloat(type) && BitsOf(type) == 16) {
    return patch.Refuse("%s is too narrow to regroup", NameOf(type));
  }
  if (MayEndRuntimeFusion(inner->x)) return patch.Refuse("runtimes fuse the first step already");
  std::optional<Pair> pair = PairUp(*inner->constant->tensor(), *outer->constant->tensor());
  if (!pair) return patch.Refuse("the merged constant would be large");
  return (inner->is_scaling() ? MergeFactors : MergeAddends)(*inner, *outer, *std::move(pair),
                                                             patch);
}

}  // namespace

Rules ConstantChainRules() {
  return {{"merge-constant-steps",
           "Two Muls or Divs by constants become one, and so do two Adds or Subs",
           {Op::kAdd, Op::kSub, Op::kMul, Op::kDiv},
           MergeConstantSteps}};
}

}  // namespace onnxfold
