#include "tools/verify/draws.h"

#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "api/opset.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/ops/op_info.h"
#include "onnxfold/rewrite/builder.h"

namespace onnxfold::verify {
namespace {

bool IsDraw(const Node* node) {
  return node->op != Op::kOther && node->Subgraphs().empty() && MayBeRandom(*node) &&
         node->output() != nullptr && node->output()->type() != DType::kUndefined;
}

// Bernoulli, Dropout and Multinomial are functions of a uniform draw in the shape of their input.
bool DrawsIndirectly(const Node& node) {
  return node.op == Op::kBernoulli || node.op == Op::kDropout || node.op == Op::kMultinomial;
}

Draw DrawOf(const Node& node, int number) {
  const Value& like = *(DrawsIndirectly(node) ? node.input(0) : node.output());
  Draw draw{.name = node.output()->name,
            .input = absl::StrCat("onnxfold_draw_", number),
            .type = like.type(),
            .is_normal = node.op == Op::kRandomNormal || node.op == Op::kRandomNormalLike,
            .number = number,
            .shape = like.static_shape()};
  draw.offset = node.Float(draw.is_normal ? "mean" : "low", 0);
  draw.scale = draw.is_normal ? node.Float("scale", 1) : node.Float("high", 1) - draw.offset;
  draw.is_splat = !draw.shape;
  return draw;
}

Values DropOut(Builder& b, const Node& node, const Value* uniform) {
  const DType type = uniform->type();
  const Value* ratio = b.Cast(node.input(1) != nullptr ? node.input(1) : b.Scalar(type, 0.5), type);
  ratio = b.Add(Op::kMul, {ratio, b.Cast(node.input(2), type)});
  const Value* kept = b.Add(Op::kNot, {b.Add(Op::kLess, {uniform, ratio})});
  const Value* scaled =
      b.Add(Op::kDiv, {node.input(0), b.Add(Op::kSub, {b.Scalar(type, 1), ratio})});
  return {b.Add(Op::kMul, {scaled, b.Cast(kept, type)}), kept};
}

// What stands for the outputs of `node`. It need not have their distribution.
Values Compute(Builder& b, const Node& node, const Value* fed) {
  const Value* x = node.input(0);
  const Value* shape = x != nullptr ? b.Add(Op::kShape, {x}) : b.IntList(node.IntList("shape"));
  const Value* drawn = b.Add(Op::kExpand, {fed, shape});
  const DType type = node.output()->type();
  switch (node.op) {
    case Op::kBernoulli:
      return {b.Cast(b.Add(Op::kLess, {drawn, x}), type)};
    case Op::kDropout:
      return DropOut(b, node, drawn);
    case Op::kMultinomial: {
      const Value* best = b.Add(Op::kArgMax, {b.Add(Op::kAdd, {x, drawn})}, {{"axis", 1}});
      return {b.Cast(b.Add(Op::kExpand, {best, b.IntList({1, node.Int("sample_size", 1)})}), type)};
    }
    default:
      return {drawn};
  }
}

}  // namespace

Draws FeedDrawsFromInputs(Model& model) {
  if (std::ranges::none_of(SortedNodesWithSubgraphs(model.graph()), IsDraw)) return {};
  constexpr int kOpsetWithExpand = 8;
  RaiseOpset(model, kOpsetWithExpand);
  Draws draws;
  for (const Node* node : SortedNodesWithSubgraphs(model.graph())) {
    if (!IsDraw(node)) continue;
    const Draw& draw = draws.emplace_back(DrawOf(*node, static_cast<int>(draws.size())));
    const Value* fed = model.AddInput(model.graph(), draw.input, {.type = draw.type});
    Builder b(model, *node->graph, node->position);
    const Values results = Compute(b, *node, fed);
    for (const Value* output : node->outputs) {
      if (output == nullptr) continue;
      model.Edit(*results[output->index]).name = output->name;
      model.Edit(*results[output->index]).facts = output->facts;
      model.ReplaceAllUses(*output, results[output->index]);
    }
    b.Attach();
    model.Erase(*node);
  }
  return draws;
}

void MatchDraws(const Draws& original, std::vector<const Value*>& extra_inputs, Draws& result) {
  const size_t free = original.size() - std::min(original.size(), result.size());
  for (size_t i = 0; i < free && !extra_inputs.empty(); ++i) {
    const Value& input = *extra_inputs.front();
    if (!IsFloat(input.type()) || !input.static_shape()) break;
    result.push_back({input.name, input.name, input.type()});
    result.back().shape = input.static_shape();
    result.back().is_own_input = true;
    extra_inputs.erase(extra_inputs.begin());
  }
  Draws unmatched = original;
  const auto match = [&](Draw& draw, Draws::iterator other) {
    draw.number = other->number;
    draw.is_splat = other->is_splat || other->shape != draw.shape;
    if (draw.is_own_input) {
      std::tie(draw.is_normal, draw.offset, draw.scale) =
          std::tie(other->is_normal, other->offset, other->scale);
    }
    unmatched.erase(other);
  };
  std::vector<Draw*> renamed;
  for (Draw& draw : result) {
    draw.number += static_cast<int>(original.size());
    const auto other = std::ranges::find(unmatched, draw.name, &Draw::name);
    other != unmatched.end() ? match(draw, other) : renamed.push_back(&draw);
  }
  for (Draw* draw : renamed) {
    if (!unmatched.empty()) match(*draw, unmatched.begin());
  }
}

void AddDraws(const Draws& draws, uint64_t seed, NamedData& feed) {
  for (const Draw& draw : draws) {
    std::mt19937_64 random(seed + draw.number);
    std::normal_distribution<double> normal;
    std::uniform_real_distribution<double> uniform;
    const auto next = [&] {
      return draw.offset + draw.scale * (draw.is_normal ? normal(random) : uniform(random));
    };
    const Ints shape = draw.is_splat && !draw.is_own_input ? Ints() : *draw.shape;
    std::vector<double> values(ElementCount(shape), next());
    if (!draw.is_splat) std::ranges::generate(values, next);
    feed[draw.input] = {Tensor::FromDoubles(draw.type, shape, values)};
  }
}

}  // namespace onnxfold::verify
