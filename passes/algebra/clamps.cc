// Chains of Min, Max, Relu and Clip with constant bounds.
#include <algorithm>
#include <cmath>
#include <limits>

#include "onnxfold/rewrite/match.h"
#include "passes/algebra/algebra.h"
#include "passes/algebra/broadcasting.h"

namespace onnxfold {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
// Stands for a bound that a Clip omits: the limit of its type, which still cuts off an infinity.
constexpr double kOmitted = std::numeric_limits<double>::max();

struct Clamping {
  const Value* x;
  double lo;
  double hi;

  double Apply(double value) const { return std::min(std::max(value, lo), hi); }
};

std::optional<double> BoundOf(const Value* bound, const Value* x) {
  const std::optional<double> splat = SplatOf(bound);
  return splat && std::isfinite(*splat) && BroadcastsInto(bound, x) ? splat : std::nullopt;
}

std::optional<Clamping> ClampingOf(const Node* node) {
  if (node == nullptr) return std::nullopt;
  const Value* x = node->input(0);
  if (node->op == Op::kRelu) return Clamping{x, 0, kUnbounded};
  if (node->op == Op::kClip) {
    const auto lo = node->input(1) != nullptr ? BoundOf(node->input(1), x) : -kOmitted;
    const auto hi = node->input(2) != nullptr ? BoundOf(node->input(2), x) : kOmitted;
    return lo && hi && *lo <= *hi ? std::optional(Clamping{x, *lo, *hi}) : std::nullopt;
  }
  if ((node->op != Op::kMin && node->op != Op::kMax) || node->input_count() != 2) {
    return std::nullopt;
  }
  for (const int i : {0, 1}) {
    x = node->input(i);
    if (const std::optional<double> bound = BoundOf(node->input(1 - i), x)) {
      return node->op == Op::kMin ? Clamping{x, -kUnbounded, *bound}
                                  : Clamping{x, *bound, kUnbounded};
    }
  }
  return std::nullopt;
}

const Value* Build(const Clamping& clamping, Patch& patch) {
  const auto& [x, lo, hi] = clamping;
  const auto bound = [&](double value) {
    return std::abs(value) == kOmitted ? nullptr : patch.Scalar(clamping.x->type(), value);
  };
  if (lo == -kUnbounded) return patch.Add(Op::kMin, {x, bound(hi)});
  if (hi == kUnbounded) return patch.Add(Op::kMax, {x, bound(lo)});
  return patch.Add(Op::kClip, {x, bound(lo), bound(hi)});
}

Outcome MergeClamps(const Node& node, Patch& patch) {
  const std::optional<Clamping> outer = ClampingOf(&node);
  const std::optional<Clamping> inner = outer ? ClampingOf(outer->x->producer) : std::nullopt;
  if (!inner) return NoMatch();
  const Clamping both{inner->x, outer->Apply(inner->lo), outer->Apply(inner->hi)};
  if (both.lo == inner->lo && both.hi == inner->hi) return patch.Replace(node, outer->x);
  if (!outer->x->has_one_use()) return patch.Refuse("the first result has other uses");
  return patch.Replace(node, Build(both, patch));
}

}  // namespace

Rules ClampRules() {
  return {{"merge-clamps",
           "A chain of Min, Max, Relu and Clip with constant bounds becomes one operator",
           {Op::kMin, Op::kMax, Op::kRelu, Op::kClip},
           MergeClamps}};
}

}  // namespace onnxfold
