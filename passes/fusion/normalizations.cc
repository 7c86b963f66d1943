// Each normalization is fused with a scale of ones, and then takes in the Casts, the Mul and the
// Add around it.
#include <algorithm>

#include "onnxfold/rewrite/match.h"
#include "ops/operands.h"
#include "passes/fusion/fusion.h"

namespace onnxfold {
namespace {

// The mean of `x` over `axis` and all later axes, with their dims kept.
struct Mean {
  const Value* x;
  int axis;

  friend bool operator==(const Mean&, const Mean&) = default;
};

std::optional<Mean> MeanOf(const Value* value) {
  if (const Node* pool = value->ProducedBy(Op::kGlobalAveragePool)) return Mean{pool->input(0), 2};
  const Node* reduce = value->ProducedBy(Op::kReduceMean);
  if (reduce == nullptr || !reduce->Flag("keepdims", true)) return std::nullopt;
  const std::vector<int> axes = ReducedAxes(*reduce);
  if (axes.empty() || axes[0] + std::ssize(axes) != reduce->input(0)->rank()) return std::nullopt;
  return Mean{reduce->input(0), axes[0]};
}

// A splat that cannot widen a value of this rank.
auto Number(double* capture, int rank) {
  return m::AllOf(m::AnySplat(capture), [=](const Value* value, m::Mode) {
    return value->has_rank() && value->size() == 1 && value->rank() <= rank;
  });
}

auto Power(const Value** base, double exponent) {
  return m::Op(Op::kPow, m::Any(base),
               m::AllOf(m::Splat(exponent), [](const Value* value, m::Mode) {
                 return value->has_rank() && value->size() == 1 && value->rank() <= 1;
               }));
}

// What `value` is the square of, or null.
const Value* Unsquared(const Value* value) {
  const Node* mul = value->ProducedBy(Op::kMul);
  if (mul != nullptr && mul->input(0) == mul->input(1)) return mul->input(0);
  const Value* base = nullptr;
  m::Match(value, Power(&base, 2));
  return base;
}

std::optional<Mean> MeanSquareOf(const Value* value) {
  const std::optional<Mean> mean = MeanOf(value);
  const Value* base = mean ? Unsquared(mean->x) : nullptr;
  return base != nullptr ? std::optional(Mean{base, mean->axis}) : std::nullopt;
}

// The mean that `value` has had taken from it.
std::optional<Mean> CenteringOf(const Value* value) {
  const Node* sub = value->ProducedBy(Op::kSub);
  const std::optional<Mean> mean = sub != nullptr ? MeanOf(sub->input(1)) : std::nullopt;
  return mean && mean->x == sub->input(0) ? mean : std::nullopt;
}

// As the mean square of the centered values, or as the mean square less the squared mean.
bool IsVariance(const Value* value, const Mean& mean) {
  if (const std::optional<Mean> square = MeanSquareOf(value)) {
    return square->axis == mean.axis && CenteringOf(square->x) == mean;
  }
  const Value* a = nullptr;
  const Value* b = nullptr;
  const auto difference = m::Op(Op::kSub, m::Any(&a), m::Any(&b));
  return m::Match(value, m::Maybe(Op::kRelu, difference)) && MeanSquareOf(a) == mean &&
         Unsquared(b) != nullptr && MeanOf(Unsquared(b)) == mean;
}

// (numerator * scale) / sqrt(radicand) + bias, where the scale and the bias may be null.
struct Quotient {
  const Value* numerator = nullptr;
  const Value* radicand = nullptr;
  const Value* scale = nullptr;
  const Value* bias = nullptr;
  const Value* mean = nullptr;  // If not null, it is still to be taken from the numerator.
};

std::optional<Quotient> QuotientOf(const Node& root) {
  Quotient q;
  const auto root_of = m::AnyOf(m::Op(Op::kSqrt, m::Any(&q.radicand)), Power(&q.radicand, 0.5));
  const auto inverse = m::AnyOf(m::Op(Op::kReciprocal, root_of), Power(&q.radicand, -0.5));
  const auto factor = m::AnyOf(inverse, m::Op(Op::kDiv, m::Any(&q.scale), root_of),
                               m::Op(Op::kMul, inverse, m::Any(&q.scale)));
  if (m::Match(root, m::AnyOf(m::Op(Op::kDiv, m::Any(&q.numerator), root_of),
                              m::Op(Op::kMul, m::Any(&q.numerator), factor)))) {
    return q;
  }
  // Keras computes x * factor + (bias - mean * factor).
  const Value* first = nullptr;
  const Value* second = nullptr;
  const auto times_factor = [&](auto operand) {
    return m::Op(Op::kMul, operand, m::Capture(&second, factor));
  };
  const auto offset =
      m::AnyOf(m::Op(Op::kSub, m::Any(&q.bias), times_factor(m::Any(&q.mean))),
               m::Op(Op::kAdd, m::Any(&q.bias), times_factor(m::Op(Op::kNeg, m::Any(&q.mean)))));
  const auto scaled = m::Op(Op::kMul, m::Any(&q.numerator), m::Capture(&first, factor));
  if (m::Match(root, m::Op(Op::kAdd, scaled, offset)) && first == second) return q;
  return std::nullopt;
}

const Value* Filled(DType type, const Ints& dims, double value, Patch& patch) {
  const std::vector<double> elements(ElementCount(dims), value);
  return patch.Constant(Tensor::FromDoubles(type, dims, elements));
}

// Whether the axes after the channels have elements. A convolution fails where they would not.
bool HasPositions(const Value* x) {
  const Dim positions = Product(std::span(x->shape()).subspan(2));
  constexpr int kMostSteps = 8;
  const Value* source = x;
  for (int i = 0; i < kMostSteps && source->producer != nullptr; ++i) {
    const Node& node = *source->producer;
    if (node.op == Op::kConv || node.op == Op::kConvTranspose) return true;
    const auto same = std::ranges::find_if(node.inputs, [&](const Value* input) {
      return input != nullptr && HaveSameShape(input, x);
    });
    if (same == node.inputs.end()) break;
    source = *same;
  }
  return !positions.range().Contains(0);
}

Outcome Fuse(const Node& root, Op op, const Mean& mean, const Quotient& q, float epsilon,
             Patch& patch) {
  const Value* x = mean.x;
  const auto finish = [&](const Value* result) {
    if (q.scale != nullptr) result = patch.Add(Op::kMul, {result, q.scale});
    if (q.bias != nullptr) result = patch.Add(Op::kAdd, {result, q.bias});
    return patch.Replace(root, result);
  };
  const auto fits_a_scale = [](const std::optional<Ints>& dims) {
    constexpr int64_t kLargestScale = 32768;
    return dims && ElementCount(*dims) > 0 && ElementCount(*dims) <= kLargestScale;
  };
  const std::optional<Ints> dims = ConstantDims(std::span(x->shape()).subspan(mean.axis));
  if (fits_a_scale(dims)) {
    const int opset = op == Op::kLayerNormalization ? 17 : 23;
    if (patch.opset() < opset) return RefuseBelow(opset, op, patch);
    return finish(patch.Add(op, {x, Filled(x->type(), *dims, 1, patch)},
                            {{"axis", mean.axis - x->rank()}, {"epsilon", epsilon}}));
  }
  // InstanceNormalization's scale runs along the channels, so the other extents may be anything.
  const std::optional<Ints> channels = op == Op::kLayerNormalization && mean.axis == 2
                                           ? ConstantDims(std::span(x->shape()).subspan(1, 1))
                                           : std::nullopt;
  if (!fits_a_scale(channels)) {
    return patch.Refuse("the normalized axes are dynamic, empty or very long");
  }
  if (!HasPositions(x)) {
    return patch.Refuse("ONNX Runtime crashes if the normalized axes are empty");
  }
  return finish(
      patch.Add(Op::kInstanceNormalization,
                {x, Filled(x->type(), *channels, 1, patch), Filled(x->type(), *channels, 0, patch)},
                {{"epsilon", epsilon}}));
}

Outcome FuseNormalization(const Node& root, Patch& patch) {
  const std::optional<Quotient> q = QuotientOf(root);
  const Value* spread = nullptr;
  double epsilon = 0;
  if (!q || !q->numerator->has_rank() ||
      !m::Match(q->radicand, m::Op(Op::kAdd, m::OneUse(m::Any(&spread)),
                                   Number(&epsilon, q->numerator->rank())))) {
    return NoMatch();
  }
  const std::optional<Mean> mean = q->mean != nullptr ? MeanOf(q->mean) : CenteringOf(q->numerator);
  if (mean && (q->mean == nullptr || mean->x == q->numerator) && IsVariance(spread, *mean)) {
    // ONNX Runtime's kernel takes the variance as E[x²] - E[x]², which cancels badly. So the
    // centering stays in front of it, except in PyTorch's spelling, which that runtime fuses
    // itself.
    const std::optional<Mean> centered = MeanSquareOf(spread);
    const bool stays = centered && (root.op != Op::kDiv ||
                                    spread->producer->input(0)->ProducedBy(Op::kPow) == nullptr);
    return Fuse(root, Op::kLayerNormalization, stays ? *centered : *mean, *q,
                static_cast<float>(epsilon), patch);
  }
  const std::optional<Mean> square = MeanSquareOf(spread);
  if (q->mean != nullptr || !square || square->x != q->numerator) return NoMatch();
  return Fuse(root, Op::kRMSNormalization, *square, *q, static_cast<float>(epsilon), patch);
}

// One without a bias, whose only use is that of `value`.
const Node* BareNormalization(const Value* value) {
  const Node* norm = value->producer;
  const bool is_bare = norm != nullptr && value->has_one_use() && norm->output_count() == 1 &&
                       (norm->op == Op::kLayerNormalization || norm->op == Op::kRMSNormalization) &&
                       norm->input(2) == nullptr && norm->graph == OnlyUser(value)->graph;
  return is_bare ? norm : nullptr;
}

Outcome AbsorbParameter(const Node& node, Patch& patch) {
  for (const int i : {0, 1}) {
    const Node* norm = BareNormalization(node.input(i));
    const Value* parameter = node.input(1 - i);
    if (norm == nullptr || !HaveSameShape(parameter, norm->input(1))) continue;
    if (node.op == Op::kMul && SplatOf(norm->input(1)) == 1) {
      return patch.Replace(node, patch.Clone(*norm, {norm->input(0), parameter}));
    }
    if (node.op == Op::kAdd && norm->op == Op::kLayerNormalization) {
      return patch.Replace(node, patch.Clone(*norm, {norm->input(0), norm->input(1), parameter}));
    }
  }
  return NoMatch();
}

// The operator computes in float by itself.
Outcome AbsorbCasts(const Node& cast, Patch& patch) {
  const Node* norm = BareNormalization(cast.input(0));
  const Value* x = nullptr;
  if (norm == nullptr || !m::Match(norm->input(0), m::Op(Op::kCast, m::Any(&x))) ||
      x->type() != DType::kFloat16 || cast.output()->type() != x->type() ||
      norm->input(0)->type() != DType::kFloat || norm->Int("stash_type", 1) != 1 ||
      SplatOf(norm->input(1)) != 1) {
    return NoMatch();
  }
  return patch.Replace(cast, patch.Clone(*norm, {x, patch.Cast(norm->input(1), x->type())}));
}

Outcome Absorb(const Node& node, Patch& patch) {
  return node.op == Op::kCast ? AbsorbCasts(node, patch) : AbsorbParameter(node, patch);
}

}  // namespace

Rules NormalizationRules() {
  return {
      {"fuse-normalization",
       "A normalization over the last axes becomes a LayerNormalization (opset 17), an "
       "RMSNormalization (opset 23) or, over dynamic axes, an InstanceNormalization",
       {Op::kAdd, Op::kDiv, Op::kMul},
       FuseNormalization},
      {"absorb-into-normalization",
       "A LayerNormalization or RMSNormalization takes in its scale, its bias and its Casts",
       {Op::kAdd, Op::kCast, Op::kMul},
       Absorb},
  };
}

}  // namespace onnxfold
