#pragma once

#include <functional>

#include "absl/container/flat_hash_map.h"
#include "onnxfold/rewrite/builder.h"

namespace onnxfold {

// Builds the int64 arithmetic that computes a dim at run time, each distinct expression once.
class DimBuilder {
 public:
  // Gives a value that already holds the dim, or null. It must answer for every symbol. Its values
  // are all scalars or all of shape [1], and then so is every result but a constant, a scalar.
  using Source = std::function<const Value*(Dim)>;

  DimBuilder(Builder& builder, Source source) : builder_(&builder), source_(std::move(source)) {}

  // Throws Undecidable if the source lacks a symbol.
  const Value* Build(Dim dim);

 private:
  const Value* BuildAtom(const Atom& atom);
  const Value* BuildPolynomial(Dim dim);

  Builder* builder_;
  Source source_;
  absl::flat_hash_map<Dim, const Value*> built_;
};

}  // namespace onnxfold
