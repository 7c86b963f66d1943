#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "onnxfold/rewrite/rule.h"
#include "onnxfold/target.h"
#include "passes/shapes/shape_builder.h"

namespace onnxfold {

// Thrown by a form that is meant for a node, but would be wrong for it.
struct Unmendable : Undecidable {
  explicit Unmendable(std::string reason) : reason(std::move(reason)) {}

  std::string reason;
};

// What a form has to work with.
class Mending {
 public:
  Mending(const Node& node, Builder& builder)
      : node(node), b(builder), target(*builder.model().target) {}

  const Node& node;      // NOLINT(*-avoid-const-or-ref-data-members)
  Builder& b;            // NOLINT(*-avoid-const-or-ref-data-members)
  const Target& target;  // NOLINT(*-avoid-const-or-ref-data-members)

  const Value* in(int input = 0) const;
  const Shape& out_shape() const { return node.output()->shape(); }
  // The highest rank that the target takes for this node.
  int max_rank() const;
  // The type to compute indices in.
  DType index_type() const;

  const Value* Apply(Op op, Values inputs) { return b.Add(op, std::move(inputs)); }
  // A scalar of the first input's type.
  const Value* Number(double value) { return b.Scalar(in()->type(), value); }

  // Expressions over the dims around the node, as a vector or a scalar of int64.
  const Value* List(std::span<const Dim> dims);
  const Value* Scalar(Dim dim);

  // Starts from before any reshapings that only raised the rank.
  const Value* Reshaped(const Value* x, const Shape& shape);
  // With a Reshape and nothing else.
  const Value* ByReshape(const Value* x, const Shape& shape);
  const Value* Expanded(const Value* x, const Shape& shape);

 private:
  ShapeBuilder& Shapes();

  std::optional<ShapeBuilder> shapes_;
};

// The earliest value of which `x` is a reshaping, among those of the lowest rank.
const Value* LowestRankSource(const Value* x);

}  // namespace onnxfold
