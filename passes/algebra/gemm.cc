// Gemm takes in what surrounds a product of two matrices.
#include <algorithm>
#include <cmath>

#include "onnxfold/rewrite/match.h"
#include "ops/operands.h"
#include "passes/algebra/algebra.h"
#include "passes/algebra/broadcasting.h"
#include "passes/algebra/constant_step.h"
#include "passes/algebra/reassociation.h"

namespace onnxfold {
namespace {

bool IsMatrix(const Value* value) { return value->has_rank() && value->rank() == 2; }

// Runtimes find quantized products by the form that the quantizer gave them.
bool IsPlainProduct(const Node* node) {
  return node != nullptr && (node->op == Op::kGemm || node->op == Op::kMatMul) &&
         IsFloat(node->output()->type()) && IsMatrix(node->input(0)) && IsMatrix(node->input(1)) &&
         node->input(1)->ProducedBy(Op::kDequantizeLinear) == nullptr;
}

// A product from an outer graph must not move into the body of a loop.
bool IsPrivateTo(const Value* value, const Node& user) {
  return value->has_one_use() && value->graph == user.graph;
}

Outcome AbsorbAddend(const Node& add, Patch& patch) {
  if (add.input_count() != 2) return NoMatch();
  for (const int i : {0, 1}) {
    const Node* product = add.input(i)->producer;
    const Value* addend = add.input(1 - i);
    if (!IsPlainProduct(product) || product->input(2) != nullptr) continue;
    if (!IsPrivateTo(add.input(i), add)) continue;
    if (!BroadcastsInto(addend, add.input(i))) {
      return patch.Refuse("the addend may widen the product");
    }
    if (product->input(0)->dim(product->Flag("transA") ? 0 : 1) == 0) return NoMatch();
    return patch.Replace(add, patch.Add(Op::kGemm, {product->input(0), product->input(1), addend},
                                        Without(product->attributes, "beta")));
  }
  return NoMatch();
}

Outcome AbsorbFactor(const Node& node, Patch& patch) {
  const std::optional<Scaled> scaled = ScalingOf(node.output());
  const Node* gemm = scaled ? scaled->x->producer : nullptr;
  if (!IsPlainProduct(gemm) || !IsPrivateTo(scaled->x, node)) return NoMatch();
  if (node.output()->type() != DType::kFloat) return patch.Refuse("alpha and beta are floats");
  if (MayFeedStepFunction(node.output())) return RefuseForLastDigit(patch);
  if (gemm->input(2) != nullptr &&
      gemm->input(0)->dim(gemm->Flag("transA") ? 0 : 1).range().Contains(0) &&
      gemm->input(1)->dim(gemm->Flag("transB") ? 1 : 0).range().Contains(0)) {
    return patch.Refuse("ONNX Runtime ignores beta if the product is of no terms");
  }
  Attributes attributes = gemm->attributes;
  for (const char* name : {"alpha", "beta"}) {
    const double product = gemm->Float(name, 1) * scaled->factor;
    if (product != 0 && std::abs(std::ilogb(product)) > 24) return NoMatch();
    attributes = With(attributes, {name, static_cast<float>(product)});
  }
  if (gemm->input(2) == nullptr) attributes = Without(attributes, "beta");
  return patch.Replace(node, patch.Add(Op::kGemm, gemm->inputs, attributes));
}

Outcome AbsorbTransposes(const Node& product, Patch& patch) {
  if (!IsPlainProduct(&product)) return NoMatch();
  Values inputs = product.inputs;
  Attributes attributes = product.attributes;
  for (const int i : {0, 1}) {
    const Node* transpose = inputs[i]->ProducedBy(Op::kTranspose);
    if (transpose == nullptr || PermutationOf(*transpose)[0] != 1) continue;
    const char* flag = i == 0 ? "transA" : "transB";
    inputs[i] = transpose->input(0);
    attributes =
        product.Flag(flag) ? Without(attributes, flag) : With(attributes, {flag, int64_t{1}});
  }
  if (inputs == product.inputs) return NoMatch();
  return patch.Replace(product, patch.Add(Op::kGemm, inputs, attributes));
}

// Whether the two differ in their last extent at most.
bool HaveSameRows(const Value* a, const Value* b) {
  return a->has_rank() && b->has_rank() && a->rank() == b->rank() && a->rank() >= 2 &&
         std::equal(a->shape().begin(), a->shape().end() - 1, b->shape().begin());
}

Outcome RemoveFlattening(const Node& reshape, Patch& patch) {
  const Node* product = reshape.input(0)->producer;
  if (!IsPlainProduct(product) || !IsPrivateTo(reshape.input(0), reshape)) return NoMatch();
  const Node* flatten = product->input(0)->producer;
  if (flatten == nullptr || !IsReshaping(flatten->op)) return NoMatch();
  const Value* x = flatten->input(0);
  const Value* weight = product->input(1);
  const Value* bias = product->input(2);
  if (!HaveSameRows(x, reshape.output()) || x->dim(-1) != product->input(0)->dim(1) ||
      reshape.output()->dim(-1) != product->output()->dim(1)) {
    return NoMatch();
  }
  if (product->Flag("transA") || product->Float("alpha", 1) != 1 ||
      (bias != nullptr && (product->Float("beta", 1) != 1 || bias->rank() > 1)) ||
      (product->Flag("transB") && !(weight->is_constant() && weight->has_one_use()))) {
    return patch.Refuse("the Gemm does more than a MatMul and an Add");
  }
  if (product->Flag("transB")) weight = patch.Transpose(weight, {1, 0});
  const Value* result = patch.Add(Op::kMatMul, {x, weight});
  return patch.Replace(reshape, bias != nullptr ? patch.Add(Op::kAdd, {result, bias}) : result);
}

// MatMul and Add between Reshapes that are there anyway can as well work on a matrix.
Outcome FlattenIntoGemm(const Node& reshape, Patch& patch) {
  const Node* first = nullptr;
  const Value* weight = nullptr;
  const Value* bias = nullptr;
  const auto product =
      m::Op(Op::kMatMul, m::OneUse(m::Op(Op::kReshape, &first)), m::Constant(&weight));
  if (!m::Match(reshape.input(0),
                m::OneUse(m::Op(Op::kAdd, m::OneUse(product), m::Constant(&bias)))) ||
      !IsFloat(weight->type()) || weight->rank() != 2 || bias->shape() != Shape{weight->dim(1)} ||
      weight->size() == 0 || first->graph != reshape.graph || first->output()->rank() <= 2) {
    return NoMatch();
  }
  const std::optional<Ints> target = reshape.output()->static_shape();
  if (!target || ElementCount(*target) == 0) return NoMatch();
  const Value* rows = patch.Reshape(first->input(0), {-1, weight->dim(0).constant()});
  return patch.Replace(reshape, patch.Reshape(patch.Add(Op::kGemm, {rows, weight, bias}), *target));
}

}  // namespace

Rules GemmRules() {
  return {
      {"add-into-gemm",
       "A product of two matrices and the Add or Sum after it become one Gemm",
       {Op::kAdd, Op::kSum},
       AbsorbAddend},
      {"scale-into-gemm",
       "A scalar factor after a product of two matrices becomes a Gemm's alpha and beta",
       {Op::kDiv, Op::kMul},
       AbsorbFactor},
      {"transpose-into-gemm",
       "A Transpose in front of a product of two matrices becomes a Gemm's transA or transB",
       {Op::kGemm, Op::kMatMul},
       AbsorbTransposes},
      {"remove-flattening",
       "The Reshapes around a Gemm or MatMul go where a MatMul broadcasts to the same effect",
       {Op::kReshape},
       RemoveFlattening},
      {"flatten-into-gemm",
       "A MatMul and Add between two Reshapes become one Gemm",
       {Op::kReshape},
       FlattenIntoGemm},
  };
}

}  // namespace onnxfold
