// A scalar factor commutes with whatever only moves elements, and with a matrix product, so it can
// travel back to a constant that takes it in. Attention's scale is the usual case.
#include <algorithm>
#include <cmath>

#include "onnxfold/rewrite/match.h"
#include "ops/operands.h"
#include "passes/algebra/algebra.h"
#include "passes/algebra/constant_step.h"
#include "passes/algebra/layer.h"
#include "passes/algebra/reassociation.h"
#include "rewrite/rounding.h"

namespace onnxfold {
namespace {

constexpr int kMostSteps = 10;

// The elements whose flat position p has `begin <= p % period < end`: one piece of a tensor, said
// in a way that no Reshape changes.
struct Section {
  Dim period = 1;
  Dim begin = 0;
  Dim end = 1;

  bool is_everything() const { return period == 1; }
};

Dim SizeFrom(const Value* value, int axis) {
  return Product(std::span(value->shape()).subspan(axis));
}

std::optional<Section> SectionOfSplit(const Node& split, const Value* piece) {
  const int axis = piece->Axis(split.Int("axis", 0));
  Section section{SizeFrom(split.input(0), axis), 0, 0};
  if (section.is_everything()) return std::nullopt;  // The piece may be empty.
  for (int i = 0; i <= piece->index; ++i) {
    if (split.output(i) == nullptr) return std::nullopt;
    section.begin = std::exchange(section.end, section.end + SizeFrom(split.output(i), axis));
  }
  return section;
}

// For a Gather of one position, of a tensor whose other uses gather other positions.
std::optional<Section> SectionOfGather(const Node& gather) {
  constexpr size_t kMostSiblings = 8;
  const Value* whole = gather.input(0);
  const int64_t axis = gather.Int("axis", 0);
  if (whole->uses.size() > kMostSiblings) return std::nullopt;
  int64_t own = 0;
  Ints positions;
  for (const auto& [user, index] : whole->uses) {
    int64_t position = 0;
    if (index != 0 || !m::Match(*user, m::Op(Op::kGather, m::Any(), m::ScalarInt(&position))) ||
        position < 0 || user->Int("axis", 0) != axis) {
      return std::nullopt;
    }
    if (user == &gather) own = position;
    positions.push_back(position);
  }
  if (std::ranges::count(positions, own) != 1) return std::nullopt;
  const Dim stride = SizeFrom(whole, whole->Axis(axis) + 1);
  return Section{stride * whole->dim(axis), stride * own, stride * (own + 1)};
}

std::optional<Section> BeforeTranspose(const Node& transpose, const Section& section) {
  if (section.is_everything()) return section;
  const Value* result = transpose.output();
  for (int axis = 0; axis < result->rank(); ++axis) {
    const Dim stride = SizeFrom(result, axis + 1);
    if (stride * result->dim(axis) != section.period || stride == 0) continue;
    const std::optional<Dim> first = ExactDiv(section.begin, stride);
    const std::optional<Dim> last = ExactDiv(section.end, stride);
    if (!first || !last) continue;
    const int source_axis = PermutationOf(transpose)[axis];
    const Dim source_stride = SizeFrom(transpose.input(0), source_axis + 1);
    return Section{source_stride * result->dim(axis), *first * source_stride,
                   *last * source_stride};
  }
  return std::nullopt;
}

// Where the factor can go: into a layer's channels, or else into another scalar factor.
struct Sink {
  const Value* value;
  Section section;
  std::optional<Layer> layer;
};

bool TakesFactor(const Layer& layer, const Section& section) {
  if (!layer.weight()->is_constant() || !IsCheapToCopy(layer.weight()) ||
      (layer.bias != nullptr && !layer.bias->is_constant())) {
    return false;
  }
  return section.is_everything() ||
         (layer.axis == layer.output->rank() - 1 && section.period.is_constant() &&
          section.period != 0 && layer.channels() % section.period.constant() == 0);
}

std::optional<Sink> FindSinkBehind(const Value* value, const Section& section, int steps);

// Each value on the way has one use, so nothing else sees the factor.
std::optional<Sink> FindSink(const Value* value, const Section& section, int steps) {
  return value->has_one_use() ? FindSinkBehind(value, section, steps) : std::nullopt;
}

std::optional<Sink> FindSinkBehind(const Value* value, const Section& section, int steps) {
  const Node* node = value->producer;
  if (node == nullptr || !value->has_rank() || steps == 0 ||
      std::ranges::any_of(value->uses, [&](Use use) { return use.node->graph != node->graph; })) {
    return std::nullopt;
  }
  if (const auto layer = LayerOf(value); layer && TakesFactor(*layer, section)) {
    return Sink{value, section, layer};
  }
  const auto upstream = [&](int input, const std::optional<Section>& there) {
    return there ? FindSink(node->input(input), *there, steps - 1) : std::nullopt;
  };
  if (IsReshaping(node->op)) return upstream(0, section);
  if (node->op == Op::kTranspose) return upstream(0, BeforeTranspose(*node, section));
  if (!section.is_everything()) return std::nullopt;
  if (node->op == Op::kSplit) return upstream(0, SectionOfSplit(*node, value));
  if (node->op == Op::kGather) {
    const std::optional<Section> gathered = SectionOfGather(*node);
    return gathered ? FindSinkBehind(node->input(0), *gathered, steps - 1) : std::nullopt;
  }
  if (node->op == Op::kMatMul) {
    const std::optional<Sink> left = upstream(0, section);
    return left ? left : upstream(1, section);
  }
  const std::optional<Scaled> scaled = ScalingOf(value);
  if (!scaled || MayEndRuntimeFusion(scaled->x)) return std::nullopt;
  return Sink{value, section, std::nullopt};
}

Outcome Absorb(const Sink& sink, double factor, Patch& patch) {
  if (!sink.layer) {
    const Scaled scaled = *ScalingOf(sink.value);
    const double product = factor * scaled.factor;
    if (BitsOf(sink.value->type()) == 16 || std::abs(std::ilogb(product)) > 24) {
      return patch.Refuse("the product of the factors might overflow");
    }
    const Value* constant = patch.Scalar(sink.value->type(), product);
    return patch.Replace(sink.value, patch.Add(Op::kMul, {scaled.x, constant}));
  }
  ChannelMap map(sink.layer->channels());
  for (int64_t c = 0; c < std::ssize(map.scale); ++c) {
    const int64_t position = c % sink.section.period.constant();
    if (position >= sink.section.begin.constant() && position < sink.section.end.constant()) {
      map.scale[c] = factor;
    }
  }
  return ReplaceByMappedLayer(sink.value, *sink.layer, map, patch);
}

// For a factor on one operand of a MatMul, the other operand will do as well.
std::optional<Sink> FindSinkAcross(const Value* value) {
  const Node* product = OnlyUser(value);
  if (product == nullptr || product->op != Op::kMatMul || product->graph != value->graph) {
    return std::nullopt;
  }
  return FindSink(product->input(1 - value->uses[0].index), {}, kMostSteps);
}

Outcome MoveScale(const Node& node, Patch& patch) {
  const std::optional<Scaled> scaled = ScalingOf(node.output());
  // A factor right in front is for merge-constant-steps, which can keep more digits.
  if (!scaled || ScalingOf(scaled->x)) return NoMatch();
  std::optional<Sink> sink = FindSink(scaled->x, {}, kMostSteps);
  if (!sink && !MayEndRuntimeFusion(scaled->x)) sink = FindSinkAcross(node.output());
  if (!sink || sink->value == scaled->x) return NoMatch();
  if (std::abs(std::ilogb(scaled->factor)) > 16 ||
      (BitsOf(node.output()->type()) == 16 && std::abs(scaled->factor) > 1)) {
    return patch.Refuse("the values on the way might overflow");
  }
  const bool is_exact = std::abs(scaled->factor) == std::ldexp(1.0, std::ilogb(scaled->factor));
  if (MayFeedStepFunction(node.output()) || (!is_exact && MayBeRoundedLater(node.output()))) {
    return RefuseForLastDigit(patch);
  }
  if (const Outcome outcome = Absorb(*sink, scaled->factor, patch); outcome != Outcome::kProposed) {
    return outcome;
  }
  return patch.Replace(node, scaled->x);
}

}  // namespace

Rules ScaleRules() {
  return {{"move-scale",
           "A scalar factor goes back through Reshape, Transpose, Split, Gather and MatMul into "
           "constant weights or another factor",
           {Op::kDiv, Op::kMul},
           MoveScale}};
}

}  // namespace onnxfold
